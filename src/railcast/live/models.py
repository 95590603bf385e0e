"""The models being served, taken up again whenever their files change."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from railcast.errors import InputError, ModelError, RailcastError
from railcast.language import Text, log
from railcast.store import job_of

JOBS = ("delay", "freight", "occupancy", "choice")


class Models:
    """Watches model files, and folders of `*.model` files. Of several models for one job, the newest file serves.

    A file that is removed or spoilt leaves its last good model in service, and a line in `problems`.
    """

    def __init__(self, paths: Iterable[str | Path] = ()) -> None:
        self._paths = [Path(path) for path in paths]
        self._stamps: dict[Path, tuple[int, ...]] = {}
        self.serving: dict[str, Any] = {}
        self.files: dict[str, Path] = {}
        self.problems: dict[Path, Text] = {}
        for path in self._paths:
            if not path.exists():
                raise InputError("No file found at {path}.", path=path)
        self.look()
        for problem in self.problems.values():
            raise ModelError(problem)

    def look(self) -> None:
        """Open each file that is new or has changed, oldest first."""
        files = [file for path in self._paths for file in (path.glob("*.model") if path.is_dir() else [path])]
        stamps = {file: stamp for file in files if (stamp := _stamp(file))}
        problems = {file: problem for file, problem in self.problems.items() if file in stamps}
        for file in sorted((file for file in stamps if stamps[file] != self._stamps.get(file)), key=stamps.__getitem__):
            problems.pop(file, None)
            try:
                self._take_up(file)
            except RailcastError as error:
                problems[file] = error.text
        self._stamps, self.problems = stamps, problems

    def _take_up(self, file: Path) -> None:
        job = job_of(file)
        if job not in JOBS:
            raise ModelError("{path} is not a model of {jobs}.", path=file, jobs=JOBS)
        model = import_module(f"railcast.{job}").load(file)
        self.files, self.serving = self.files | {job: file}, self.serving | {job: model}
        log.info(Text("Serving the {job} model in {path}.", job=job, path=file))


def _stamp(file: Path) -> tuple[int, ...] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size, found.st_ino
