"""Transfer choice. `python benchmarks/run.py --only choice` times whole commands.

`PYTHONPATH=benchmarks python -m cases.choice` compares the logit's fit alone with xlogit's, on 100,000 cases.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import polars as pl
from harness import DATA, PEER_PYTHON, Case, peer

from railcast import choice
from railcast.simulation import choice as simulated

CASES = {"small": 500, "usual": 5_000, "large": 50_000}
LOGIT_CASES = {"small": 1_000, "usual": 100_000, "large": 1_000_000}
SERVICES = {"small": 8, "usual": 40, "large": 400}
XLOGIT = [PEER_PYTHON, Path(__file__).parents[1] / "xlogit_peer.py"]
SEED = 2_718
# The transfer times are assumed.
BAODING_TRANSFERS = "station,airport,transfer_min,hub\n正定机场,石家庄,20,石家庄\n石家庄,石家庄,60,石家庄\n北京西,北京大兴,45,北京\n北京西,北京首都,70,北京\n天津西,天津,50,天津\n郑州东,郑州,40,郑州\n"  # noqa: E501


def logit_table(count):
    return simulated.choices(count, SEED)["case", "option", "chosen", "fare", "total_min", "wait_min", "transfer_min"]


def cases(size, folder):
    yield from _models(size, folder)
    yield from _itineraries(size, folder)
    table, file = logit_table(LOGIT_CASES[size]), folder / "logit.csv"
    table.write_csv(file)
    words = ["choice", "fit", file, "--model", "logit", "-o", folder / "logit.model"]
    yield Case(
        "choice fit logit", table.height, words, lambda: choice.fit(file, model="logit"), {"xlogit": [*XLOGIT, file]}
    )


def _models(size, folder):
    # The peers take numbers only, and need a person.
    table = simulated.choices(CASES[size], SEED).drop("simulated")
    table = table.with_columns(pl.col("purpose", "seat").rank("dense"), person="case")
    file, model, out, page = (folder / name for name in ("choices.csv", "choice.model", "out.csv", "page.html"))
    table.write_csv(file)
    rivals = {"boosted": peer("choice", "fit", file, "--model", "boosted", "-o", folder / "peer")}
    yield Case(
        "choice fit", table.height, ["choice", "fit", file, "-o", model], lambda: choice.fit(file).save(model), rivals
    )
    rivals = {"boosted": peer("choice", "predict", folder / "peer", file, "-o", out)}
    words = ["choice", "predict", model, file, "-o", out]
    yield Case("choice predict", table.height, words, lambda: choice.load(model).predict(file), rivals)
    words = ["choice", "whatif", model, file, "--change", "Cedar:fare=-10%", "-o", page]
    yield Case("choice whatif", table.height, words, lambda: choice.whatif(model, file, "Cedar:fare=-10%"))
    for verb, work in (("backtest", choice.backtest), ("study", choice.study)):
        words = ["choice", verb, file, "-o", page]
        yield Case(f"choice {verb}", table.height, words, lambda work=work: work(file).save(page))


def _itineraries(size, folder):
    def case(name, rows, files, origin, destination):
        words = ["choice", "itineraries", *files, "--from", origin, "--to", destination, "-o", folder / "trips.csv"]
        return Case(name, rows, words, lambda: choice.itineraries(*files, origin, destination))

    tables = simulated.timetables(SEED, SERVICES[size])
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    files = [folder / f"{name}.csv" for name in tables]
    yield case("choice itineraries", sum(map(len, tables.values())), files, "Alder", "Quay")
    if size == "usual" and DATA.is_dir():
        (folder / "baoding.csv").write_text(BAODING_TRANSFERS, encoding="utf-8")
        real = [DATA / "timetables" / name for name in ("cn_rail_2016_baoding.csv.gz", "cn_flights_2022_fares.csv.gz")]
        yield case("choice itineraries, Baoding", 3_204 + 1_065, [*real, folder / "baoding.csv"], "保定", "上海")


def beside_xlogit(repeats=3):
    """The best of a few fits each, from a table in memory, with robust standard errors and without start-up."""
    table, ours, theirs = logit_table(LOGIT_CASES["usual"]), [], []
    with tempfile.TemporaryDirectory() as folder:
        table.write_csv(file := Path(folder) / "logit.csv")
        for _ in range(repeats):
            start, fitted = time.perf_counter(), choice.fit(table, model="logit")
            ours.append((time.perf_counter() - start, fitted.about.scores["log_likelihood"]))
            theirs.append(tuple(map(float, subprocess.check_output([*XLOGIT, file]).split())))
    for name, timings in (("railcast", ours), ("xlogit", theirs)):
        print("{}: {:.2f} s, log-likelihood {:.3f}".format(name, *min(timings)))


if __name__ == "__main__":
    beside_xlogit()
