"""What a release stored opens in every later one. The files here are never made again; a new format adds a folder.

All were fitted on simulated data. The service's database is in tests/live.
"""

import dataclasses
import json
from importlib import import_module
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from railcast.storable import CLASSES
from railcast.tables.writer import csv_bytes

JOBS = ("delay", "freight", "occupancy", "choice")
VERSIONS = sorted(Path(__file__).parent.glob("version-*"))


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("job", JOBS)
def test_a_stored_model_forecasts_what_it_did(folder, job):
    model = import_module(f"railcast.{job}").load(folder / f"{job}.model")
    then = pl.read_csv(folder / f"{job}-forecast.csv")
    now = pl.read_csv(csv_bytes(model.predict(folder / f"{job}-input.csv")))
    assert_frame_equal(now.select(then.columns), then, abs_tol=0.011)


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_every_stored_class_still_takes_its_fields(folder):
    """This covers the models that have no file here, such as the papers' own."""
    for job in JOBS:
        assert import_module(f"railcast.{job}").load
    for tag, stored in json.loads((folder / "classes.json").read_text(encoding="utf-8")).items():
        fields = {field.name: field for field in dataclasses.fields(CLASSES[tag]) if field.init}
        needed = {name for name, f in fields.items() if f.default is f.default_factory is dataclasses.MISSING}
        assert needed <= set(stored) <= set(fields), tag
