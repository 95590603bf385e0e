"""The mistakes a user can make. The command line shows each as one message and exits with 2."""

from importlib import import_module
from types import ModuleType
from typing import Any

from railcast.language import Text


class RailcastError(Exception):
    """A message that names the culprit and the way out. Takes a template and its values, as `Text` does."""

    def __init__(self, template: str, /, **values: Any) -> None:
        self.text = template if isinstance(template, Text) else Text(template, **values)
        super().__init__(self.text)


class InputError(RailcastError, ValueError):
    """A file, frame or option cannot be used as given."""


class ModelError(RailcastError):
    """A stored model is damaged, too new, or made for another job."""


class SetupError(RailcastError, ImportError):
    """Something that this command needs is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of the optional extras, or say how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise SetupError(
            "This needs the extra '{extra}'. In the railcast folder, run: pip install \".[{extra}]\"", extra=extra
        ) from error
