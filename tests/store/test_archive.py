import json
import zipfile
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from railcast import ModelError
from railcast.storable import storable
from railcast.store import About, Model


@storable("test-model")
@dataclass(frozen=True)
class Sample(Model):
    job = "sample"
    content: object


class Other(Model):
    job = "other"


@pytest.fixture
def saved(tmp_path):
    Sample(About("default", 3), np.arange(5000)).save(path := tmp_path / "model")
    return path


def with_manifest(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


def test_everything_comes_back(tmp_path):
    plain = {"$class": "about", (1, "a"): [date(2024, 3, 5), datetime(2024, 3, 5, 1)], "long": "树" * 5000, 2: -np.inf}
    frame, array = pl.DataFrame({"train": ["0700"]}), np.arange(6, dtype=np.float32).reshape(2, 3).T
    Sample(About("default", 3), [plain, frame, array]).save(tmp_path / "model")
    model = Sample.load(tmp_path / "model")
    assert model.about == About("default", 3)
    assert model.content[0] == plain
    assert model.content[1].equals(frame)
    assert model.content[2].tolist() == [[0, 3], [1, 4], [2, 5]]


def test_the_same_model_is_the_same_bytes(saved, tmp_path):
    Sample.load(saved).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_another_jobs_model_is_named(saved):
    with pytest.raises(ModelError, match="is a sample model, not a other one"):
        Other.load(saved)


@pytest.mark.parametrize(
    "change", [lambda m: m.update(format_version=99), lambda m: m["model"].update({"$class": "os.system"})]
)
def test_a_newer_format_or_unknown_class_is_refused(saved, change):
    with pytest.raises(ModelError, match="newer railcast"):
        Sample.load(with_manifest(saved, change))


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:3000] + bytes(50) + b[3050:], lambda b: b""]
)
def test_damage_is_noticed(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ModelError, match="damaged"):
        Sample.load(saved)
