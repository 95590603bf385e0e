"""Time every job's verbs through Python, the command line and HTTP, beside the peers, with peak memory.

python benchmarks/run.py [--only delay choice service] [--sizes small usual large] [--no-peers] [-o timings.csv]
"""

import argparse
import logging
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import polars as pl
from harness import SIZES, YARDSTICK, time_call, time_command

GROUPS = sorted(path.stem for path in (Path(__file__).parent / "cases").glob("*.py"))


def measure(group, size, with_peers):
    """One group at one size. It runs in a process of its own, so that memory is its own too."""
    logging.getLogger("railcast").setLevel(logging.ERROR)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for case in import_module(f"cases.{group}").cases(size, Path(folder)):
            commands = {"command line": [sys.executable, "-m", "railcast", *case.words]} if case.words else {}
            commands |= {f"peer: {name}": words for name, words in case.peers.items() if with_peers}
            calls = {"Python": case.call, "HTTP": case.request}
            timings = [(way, time_command, words) for way, words in commands.items()]
            for way, timer, work in timings + [(way, time_call, call) for way, call in calls.items() if call]:
                try:
                    seconds, peak_mb = timer(work)
                except RuntimeError as error:
                    if not way.startswith("peer"):
                        raise
                    warnings.warn(f"{case.name}, {way}: {error}", stacklevel=1)
                    continue
                rows.append((case.name, size, case.rows, way, round(seconds, 3), round(peak_mb)))
                print(*rows[-1], sep="\t", file=sys.stderr)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("-o", "--out", type=Path)
    args = parser.parse_args()
    rows = []
    for size in args.sizes:
        for group in args.only:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                rows += pool.submit(measure, group, size, YARDSTICK.is_dir() and not args.no_peers).result()
            table = pl.DataFrame(rows, ["case", "size", "rows", "through", "seconds", "peak_mb"], orient="row")
            if args.out:
                table.write_csv(args.out)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, fmt_str_lengths=60, tbl_formatting="MARKDOWN"):
        print(table)


if __name__ == "__main__":
    main()
