"""The model file: a zip of a JSON manifest, safetensors arrays, LightGBM text and Parquet tables."""

import dataclasses
import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import safetensors.numpy

from railcast import __version__
from railcast.errors import ModelError
from railcast.files import replacing
from railcast.storable import CLASSES, TAGS

FORMAT_VERSION = 1
MANIFEST, ARRAYS = "manifest.json", "arrays.safetensors"
MAX_UNPACKED_BYTES = 4 * 2**30
# Longer text, such as LightGBM's, gets its own member, so that the manifest stays readable.
INLINE_CHARACTERS = 2_000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


def save_archive(model: object, job: str, path: str | Path) -> None:
    packer = _Packer()
    manifest = {"format_version": FORMAT_VERSION, "railcast": __version__, "job": job, "model": packer.pack(model)}
    members = {MANIFEST: json.dumps(manifest, ensure_ascii=False, indent=1).encode()} | packer.members
    members[ARRAYS] = safetensors.numpy.save(packer.arrays)
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo carries no clock time, so the same model is the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)


def job_of(path: str | Path) -> str:
    """Which job a model file belongs to."""
    with _opened(path) as (_, manifest):
        return str(manifest["job"])


def open_archive(path: str | Path, job: str, expected: type) -> object:
    with _opened(path) as (archive, manifest):
        if manifest["job"] != job:
            raise ModelError(
                "{path} is a {found} model, not a {job} one. Use it with `railcast {found} predict`.",
                path=path,
                found=manifest["job"],
                job=job,
            )
        model = _Unpacker(archive, path).unpack(manifest["model"])
        if not isinstance(model, expected):
            raise TypeError(type(model))
        return model


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    if not Path(path).is_file():
        raise ModelError("No model file at {path}. Make one with `fit`.", path=path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ModelError("{path} unpacks to more than {limit} GB.", path=path, limit=MAX_UNPACKED_BYTES >> 30)
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format_version"] > FORMAT_VERSION:
                raise _too_new(path)
            yield archive, manifest
    except (*DAMAGE, OSError, safetensors.SafetensorError, pl.exceptions.PolarsError) as error:
        raise ModelError("{path} is damaged or is not a railcast model. Copy or fit it again.", path=path) from error


def _too_new(path: str | Path) -> ModelError:
    return ModelError("{path} was written by a newer railcast. Upgrade railcast, or fit the model again.", path=path)


class _Packer:
    """Turns a model into JSON. What JSON cannot hold becomes `{"$kind": ...}`, with its bulk put to one side."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self.members: dict[str, bytes] = {}

    def pack(self, value: Any) -> Any:
        match value:
            case np.ndarray():
                self.arrays[name := str(len(self.arrays))] = np.array(value, order="C", copy=None)
                return {"$array": name}
            case np.generic():
                return self.pack(value.item())
            case pl.DataFrame():
                value.write_parquet(content := io.BytesIO())
                return {"$table": self._member(content.getvalue(), "parquet")}
            case str() if len(value) > INLINE_CHARACTERS:
                return {"$text": self._member(value.encode(), "txt")}
            case float() if not math.isfinite(value):
                return {"$float": str(value)}
            case None | bool() | int() | float() | str():
                return value
            case datetime():
                return {"$datetime": value.isoformat()}
            case date():
                return {"$date": value.isoformat()}
            case list():
                return [self.pack(item) for item in value]
            case tuple():
                return {"$tuple": [self.pack(item) for item in value]}
            case dict() if all(isinstance(key, str) and not key.startswith("$") for key in value):
                return {key: self.pack(item) for key, item in value.items()}
            case dict():
                return {"$pairs": [[self.pack(key), self.pack(item)] for key, item in value.items()]}
        if type(value) not in TAGS:
            raise TypeError(f"{type(value).__name__} is not storable")
        fields = [field.name for field in dataclasses.fields(value) if field.init]
        return {"$class": TAGS[type(value)]} | {name: self.pack(getattr(value, name)) for name in fields}

    def _member(self, content: bytes, suffix: str) -> str:
        self.members[name := f"{len(self.members)}.{suffix}"] = content
        return name


class _Unpacker:
    def __init__(self, archive: zipfile.ZipFile, path: str | Path) -> None:
        self.archive, self.path = archive, path
        self.arrays = safetensors.numpy.load(archive.read(ARRAYS))

    def unpack(self, value: Any) -> Any:
        match value:
            case list():
                return [self.unpack(item) for item in value]
            case {"$array": name}:
                return self.arrays[name]
            case {"$table": name}:
                return pl.read_parquet(self.archive.read(name))
            case {"$text": name}:
                return self.archive.read(name).decode()
            case {"$float": text}:
                return float(text)
            case {"$datetime": text}:
                return datetime.fromisoformat(text)
            case {"$date": text}:
                return date.fromisoformat(text)
            case {"$tuple": items}:
                return tuple(self.unpack(items))
            case {"$pairs": pairs}:
                return dict(self.unpack(pairs))
            case {"$class": tag, **fields}:
                if tag not in CLASSES:
                    raise _too_new(self.path)
                return CLASSES[tag](**self.unpack(fields))
            case dict():
                return {key: self.unpack(item) for key, item in value.items()}
        return value
