"""Swiss Ist-Daten, in the national layout and in SBB's."""

from datetime import date

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.kinds import typed
from railcast.tables.schema import Kind

ZONE = "Europe/Zurich"
# Per event: the planned time, and the time that is measured or forecast as its status says.
EVENTS = {"arrival": ("ANKUNFTSZEIT", "AN_PROGNOSE"), "departure": ("ABFAHRTSZEIT", "AB_PROGNOSE")}
TIMES = [name for names in EVENTS.values() for name in names]
HEADERS = ("BETRIEBSTAG", "FAHRT_BEZEICHNER", "HALTESTELLEN_NAME", *TIMES, "AN_PROGNOSE_STATUS", "AB_PROGNOSE_STATUS")
OTHER_HEADERS = ("PRODUKT_ID", "LINIEN_ID", "VERKEHRSMITTEL_TEXT", "BETREIBER_ABK", "FAELLT_AUS_TF", "DURCHFAHRT_TF")
# Before this day, the measured times of trains had the status GESCHAETZT.
REAL_SINCE = date(2018, 5, 7)


def reshape(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    cells = account.set_aside(cells, pl.col("PRODUKT_ID").str.to_lowercase() != "zug", Text("not a train"))
    kinds: dict[str, Kind] = {"BETRIEBSTAG": "date", "FAELLT_AUS_TF": "flag", "DURCHFAHRT_TF": "flag"}
    kinds |= {"LINIEN_ID": "text", "FAHRT_BEZEICHNER": "text"}
    frame = typed(cells, kinds | dict.fromkeys(TIMES, "time"), account)
    times = {}
    for event, (planned, reported) in EVENTS.items():
        status = pl.col(f"{reported}_STATUS").str.to_uppercase()
        measured = (status == "REAL") | ((status == "GESCHAETZT") & (pl.col("BETRIEBSTAG") < REAL_SINCE))
        times[f"planned_{event}"] = pl.col(planned)
        times[f"actual_{event}"] = pl.when(measured).then(reported)
        times[f"forecast_{event}"] = pl.when(~measured & status.is_in(["PROGNOSE", "GESCHAETZT"])).then(reported)
    frame = frame.select(
        ROW,
        date="BETRIEBSTAG",
        train=pl.coalesce("LINIEN_ID", "FAHRT_BEZEICHNER"),
        station="HALTESTELLEN_NAME",
        stop=~pl.col("DURCHFAHRT_TF"),
        cancelled="FAELLT_AUS_TF",
        **times,
        journey_id="FAHRT_BEZEICHNER",
        category="VERKEHRSMITTEL_TEXT",
        operator="BETREIBER_ABK",
    )
    shares_number = (pl.col("journey_id") != pl.first("journey_id")).any().over("date", "train")
    return frame.with_columns(run=pl.when(shares_number).then("journey_id"))
