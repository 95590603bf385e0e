"""What every job's model has: a record of how it was made, and a way onto and off the disk."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, ClassVar, Self, cast

from railcast.storable import storable
from railcast.store.archive import open_archive, save_archive


@storable("about")
@dataclass(frozen=True)
class About:
    """How a model was made. `name` is as given to `--model`; `scores` are those measured while fitting."""

    name: str
    rows: int
    inputs: list[str] = field(default_factory=list)
    first_day: date | None = None
    last_day: date | None = None
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    holidays: str | None = field(default=None, kw_only=True)
    timezone: str | None = None
    simulated: bool = False


@dataclass(frozen=True)
class Model:
    """The base of each job's model, which is a storable dataclass and sets `job`."""

    job: ClassVar[str]
    about: About

    def save(self, path: str | Path) -> None:
        """Write the model as one file. An earlier file there stays whole until the new one is complete."""
        save_archive(self, self.job, path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a model of this job. No code in the file is run."""
        return cast(Self, open_archive(path, cls.job, cls))
