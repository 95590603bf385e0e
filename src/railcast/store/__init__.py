"""Models on disk."""

from railcast.store.archive import job_of
from railcast.store.model import About, Model

__all__ = ["About", "Model", "job_of"]
