"""xDeepFM's published run in deepctr-torch: python deepctr_xdeepfm.py TRIPS.csv, which has the twelve inputs."""

import sys
from types import SimpleNamespace

import numpy as np
import polars as pl

TRAINING_TRIPS, BINS = 3_000, 20


def main(path):
    # On import the package would ask the internet for its latest version. This stands in for the module that does.
    sys.modules["deepctr_torch.utils"] = SimpleNamespace(check_version=lambda version: None)
    from deepctr_torch.inputs import SparseFeat
    from deepctr_torch.models import xDeepFM

    trips = pl.read_csv(path, try_parse_dates=True).sort("planned_departure").head(TRAINING_TRIPS)
    y = (trips["actual_arrival"] - trips["actual_departure"]).dt.total_seconds().to_numpy() / 60
    twelve = trips.select(
        "route_km", "sidings", "yard_tracks", "^.*_priority_.*$", "speed_kmh", "crew_changes", "remarshallings"
    )
    # Only its categories reach the CIN, so each number is binned.
    x = {column.name: np.searchsorted(np.quantile(column, np.arange(1, BINS) / BINS), column) for column in twelve}
    fields = [SparseFeat(name, BINS, embedding_dim=8) for name in x]
    shape = {"dnn_hidden_units": (800, 800, 400, 400), "cin_layer_size": (10, 10, 10), "cin_split_half": False}
    model = xDeepFM(fields, fields, task="regression", **shape)
    model.compile("adam", "mse")
    model.fit(x, (y - y.mean()) / y.std(), batch_size=800, epochs=150, verbose=0)


if __name__ == "__main__":
    main(sys.argv[1])
