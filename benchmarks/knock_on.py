"""Precision and recall of the knock-on rule on simulated records: python benchmarks/knock_on.py"""

import json

import polars as pl

from railcast import simulation, tables
from railcast.delay.analysis.knock_on_check import check_rule
from railcast.simulation.freight_line import invented
from railcast.simulation.line import high_speed_line


def main():
    line = high_speed_line(90, truth=True)
    records = {
        "demo line": line,
        "demo line, whole minutes": line.with_columns(pl.col("^actual_.*$").dt.truncate("1m")),
        "freight network": simulation.simulate(*invented(60), truth=True),
    }
    for name, runs in records.items():
        found = check_rule(tables.read(runs, tables.RUNS).frame)
        print(json.dumps({"records": name} | {key: round(value, 3) for key, value in found.items()}))


if __name__ == "__main__":
    main()
