"""The readers of publishers' CSV files, on simulated records written in each one's layout."""

from functools import partial

import national
import polars as pl
from harness import Case

from railcast.tables.converting import convert

MILLIONS = {"small": 0.005, "usual": 0.1, "large": 1.0}
EMPTY = pl.lit(None, pl.String)


def spelled(column, pattern):
    return pl.col(column).dt.to_string(pattern)


def istdaten(runs):
    columns = {
        "BETRIEBSTAG": spelled("date", "%d.%m.%Y"),
        "FAHRT_BEZEICHNER": pl.format("85:11:{}:001", "train"),
        "BETREIBER_ID": pl.lit("85:11"),
        "BETREIBER_ABK": pl.lit("SIM"),
        "BETREIBER_NAME": pl.lit("Simulierte Eisenbahn für Messungen"),
        "PRODUKT_ID": pl.lit("Zug"),
        "LINIEN_ID": "train",
        "LINIEN_TEXT": pl.lit("IC1"),
        "UMLAUF_ID": EMPTY,
        "VERKEHRSMITTEL_TEXT": pl.lit("IC"),
        "ZUSATZFAHRT_TF": False,
        "FAELLT_AUS_TF": "cancelled",
        "BPUIC": pl.col("station").str.slice(1),
        "HALTESTELLEN_NAME": "station",
    }
    for event, planned, short in (("arrival", "ANKUNFTSZEIT", "AN"), ("departure", "ABFAHRTSZEIT", "AB")):
        columns[planned] = spelled(f"planned_{event}", "%d.%m.%Y %H:%M")
        columns[f"{short}_PROGNOSE"] = spelled(f"actual_{event}", "%d.%m.%Y %H:%M:%S")
        columns[f"{short}_PROGNOSE_STATUS"] = pl.when(pl.col(f"actual_{event}").is_not_null()).then(pl.lit("REAL"))
    return runs.select(**columns, DURCHFAHRT_TF=~pl.col("stop"))


def darwin(runs):
    def clock(column, stop):
        return pl.when(pl.col("stop") == stop).then(spelled(column, "%H:%M"))

    return runs.select(
        rid=pl.concat_str(spelled("date", "%Y%m%d"), pl.col("train").str.zfill(7)),
        tpl="station",
        pta=clock("planned_arrival", True),
        ptd=clock("planned_departure", True),
        wta=clock("planned_arrival", True),
        wtp=clock("planned_departure", False),
        wtd=clock("planned_departure", True),
        **{f"{event}_{part}": EMPTY for event in ("arr", "pass", "dep") for part in ("et", "wet", "atRemoved")},
        arr_at=clock("actual_arrival", True),
        pass_at=clock("actual_departure", False),
        dep_at=clock("actual_departure", True),
        cr_code=pl.when("cancelled").then(100),
        lr_code=EMPTY,
    )


def chinese_daily(runs):
    return runs.with_columns(pl.coalesce("planned_arrival", "planned_departure")).select(
        车次ID=pl.format("G{}", "train"),
        车站名=pl.format("{}南", "station"),
        到达日期=spelled("planned_arrival", "%F"),
        到达时间=spelled("planned_arrival", "%R"),
        出发日期=spelled("planned_departure", "%F"),
        出发时间=spelled("planned_departure", "%R"),
        延误分钟=(pl.col("actual_arrival") - pl.col("planned_arrival")).dt.total_minutes(),
    )


def cases(size, folder):
    national.generate(folder / "national", MILLIONS[size], days=5, seed=11)
    runs = pl.read_parquet(folder / "national")
    for layout in (istdaten, darwin, chinese_daily):
        path = folder / f"{layout.__name__}.csv"
        layout(runs).write_csv(path, separator=";" if layout is istdaten else ",")
        words = ["convert", path, "-o", folder / "converted.parquet"]
        yield Case(f"convert, {layout.__name__}", runs.height, words, partial(convert, path))
