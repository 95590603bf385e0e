"""Time every job's verbs through Python, the command line and HTTP, beside the peers, with peak memory.

python benchmarks/run.py [--only delay choice service] [--sizes small usual large] [--no-peers] [-o timings.csv]
"""

import argparse
import logging
import os
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import polars as pl
from harness import PEER_PYTHON, SIZES, YARDSTICK, time_call, time_command
from joblib.externals.loky import get_reusable_executor

GROUPS = sorted(path.stem for path in (Path(__file__).parent / "cases").glob("*.py"))
COLUMNS = ["case", "size", "rows", "through", "seconds", "peak_mb"]
LIBRARIES = ("lightgbm", "sklearn.ensemble")


def measure(group, size, with_peers):
    """One group at one size. It runs in a process of its own, so that memory is its own too."""
    logging.getLogger("railcast").setLevel(logging.ERROR)
    # A Python session is long-lived, so importing is not what its calls are timed on.
    for library in LIBRARIES:
        import_module(library)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for case in import_module(f"cases.{group}").cases(size, Path(folder)):
            for way, timed in ways(case, with_peers).items():
                try:
                    seconds, peak_mb = timed()
                except RuntimeError as error:
                    if not way.startswith("peer"):
                        raise
                    warnings.warn(f"{case.name}, {way}: {error}", stacklevel=1)
                    continue
                rows.append((case.name, size, case.rows, way, round(seconds, 3), round(peak_mb)))
                print(*rows[-1], sep="\t", file=sys.stderr)
    # This process could not end until joblib's idle workers had timed out.
    get_reusable_executor().shutdown()
    return rows


def ways(case, with_peers):
    commands = {"command line": [sys.executable, "-m", "railcast", *case.words]} if case.words else {}
    commands |= {f"peer: {name}": words for name, words in case.peers.items() if with_peers}
    calls = {"Python": (case.call, None), "HTTP": (case.request, case.server)}
    return {way: partial(time_command, words) for way, words in commands.items()} | {
        way: partial(time_call, work, process) for way, (work, process) in calls.items() if work
    }


def side_by_side(rows):
    """A Markdown line per case and size: seconds (peak MB) through each interface, and the quickest peer's."""
    timings = pl.DataFrame(rows, COLUMNS, orient="row").sort("case", pl.col("size").cast(pl.Enum(SIZES)), "seconds")
    lines = ["| case | size | rows | command line | Python | HTTP | quickest peer | faster by |", "|---" * 8 + "|"]
    for (case, size), own in timings.group_by("case", "size", maintain_order=True):
        measured = {way: (seconds, peak_mb) for *_, way, seconds, peak_mb in own.rows()}
        shown = {way: f"{s:.{1 if s >= 2 else 2}f} ({peak_mb:,})" for way, (s, peak_mb) in measured.items()}
        cells = [case if size == timings.filter(case=case)["size"][0] else "", size, f"{own['rows'][0]:,}"]
        cells += [shown.get(way, "") for way in ("command line", "Python", "HTTP")]
        if peer := next((way for way in measured if way.startswith("peer")), None):
            faster = measured[peer][0] / measured["command line"][0]
            cells += [f"{shown[peer]} {peer.removeprefix('peer: ')}", f"{faster:.1f}×"]
        lines.append(f"| {' | '.join([*cells, '', ''][:8])} |")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("-o", "--out", type=Path)
    args = parser.parse_args()
    with_peers = YARDSTICK.is_dir() and not args.no_peers
    # Without compiled bytecode, a library takes seconds longer to import than its users would wait.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for python in {sys.executable, PEER_PYTHON if with_peers else sys.executable}:
        time_command([python, "-c", f"import polars, {', '.join(LIBRARIES)}"])
    rows = []
    for size in args.sizes:
        for group in args.only:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                rows += pool.submit(measure, group, size, with_peers).result()
            if args.out:
                pl.DataFrame(rows, COLUMNS, orient="row").write_csv(args.out)
    print(side_by_side(rows))


if __name__ == "__main__":
    main()
