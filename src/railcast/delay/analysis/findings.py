"""The three or four things that a reader of the delay report should know first."""

import polars as pl

from railcast.delay.analysis.blame import NO_CAUSE
from railcast.delay.analysis.punctuality import share_column
from railcast.language import Text
from railcast.report import Figure

Tables = dict[str, pl.DataFrame]
MOST_FINDINGS = 4
# Records of a single service show little knock-on, because the trains that cause it are not in them.
NOTABLE_KNOCK_ON_SHARE = 0.03


def findings(tables: Tables, headline_min: float) -> list[Text]:
    found = [
        _punctuality(tables, headline_min),
        _handover(tables),
        _worst_place(tables),
        _knock_on(tables),
        _cause(tables),
        _buffer(tables),
    ]
    return [finding for finding in found if finding][:MOST_FINDINGS]


def figures(tables: Tables, headline_min: float) -> list[Figure]:
    limit = f"{headline_min:g}"
    labels = {
        "all_calls": Text("of calls within {limit} min", limit=limit),
        "origin": Text("within {limit} min at origin", limit=limit),
        "received": Text("within {limit} min when received", limit=limit),
        "handed_on": Text("within {limit} min when handed on", limit=limit),
        "terminal": Text("within {limit} min at the terminus", limit=limit),
    }
    shares = tables["punctuality"].select("point", share_column(headline_min)).drop_nulls()
    found = [Figure(f"{share:.1%}", labels[point]) for point, share in shares.iter_rows()]
    if total := tables["delay_by_date"]["total_lost_min"].sum():
        share = float(tables["delay_by_date"]["knock_on_min"].sum()) / float(total)
        found.append(Figure(f"{share:.0%}", Text("of lost time was knock-on among these trains")))
    return found


def _place_name(row: dict) -> str:
    """A section or a stop, in a sentence."""
    if row.get("from_station") is None or row.get("place_kind") == "stop":
        return Text("the {station} stop", station=row.get("station") or row["to_station"])
    return f"{row['from_station']} → {row['to_station']}"


def _punctuality(tables: Tables, headline_min: float) -> Text:
    overall = tables["punctuality"].row(0, named=True)
    if overall[share_column(headline_min)] is None:
        return Text("None of the {calls:,} calls has an actual time, so their punctuality is unknown.", **overall)
    facts = overall | {"share": overall[share_column(headline_min)], "limit": headline_min}
    if overall["measured_calls"] == overall["calls"]:
        return Text("{share:.1%} of the {calls:,} calls were within {limit:g} minutes of plan.", **facts)
    return Text(
        "{share:.1%} of calls were within {limit:g} minutes of plan. Of {calls:,} calls, {cancelled_calls:,} were "
        "cancelled and count as not on time; {unmeasured_calls:,} were not measured and are left out.",
        **facts,
    )


def _handover(tables: Tables) -> Text | None:
    if "handover" not in tables or tables["handover"].is_empty():
        return None
    means = tables["handover"].select(pl.col("^.*_min$").dot("trains") / pl.col("trains").sum())
    return Text(
        "Trains entered the territory {received_min:.1f} minutes late on average, and left it {handed_on_min:.1f} "
        "minutes late ({added_min:+z.1f}).",
        **means.row(0, named=True),
    )


def _worst_place(tables: Tables) -> Text | None:
    places = pl.concat([tables["sections"], tables["stops"]], how="diagonal")
    places = places.sort("net_lost_min", descending=True, maintain_order=True)
    if places.is_empty() or places["net_lost_min"][0] <= 0:
        return None
    worst, best = places.row(0, named=True), places.row(-1, named=True)
    lost = Text(
        "Most time is lost at {place}: {minutes:,.0f} minutes net.",
        place=_place_name(worst),
        minutes=worst["net_lost_min"],
    )
    if best["net_lost_min"] >= 0:
        return lost
    return Text(
        "{lost} Most is regained at {place}: {minutes:,.0f} minutes.",
        lost=lost,
        place=_place_name(best),
        minutes=-best["net_lost_min"],
    )


def _knock_on(tables: Tables) -> Text | None:
    totals = tables["delay_by_date"].drop("date").sum().row(0, named=True)
    if (
        totals["knock_on_min"] <= NOTABLE_KNOCK_ON_SHARE * totals["total_lost_min"]
        or tables["knock_on_trains"].is_empty()
    ):
        return None
    return Text(
        "{share:.0%} of the {total_lost_min:,.0f} minutes lost were knock-on from other trains. Train {train} passed "
        "on most: {passed_on_min:,.0f} minutes.",
        share=totals["knock_on_min"] / totals["total_lost_min"],
        **totals,
        **tables["knock_on_trains"].row(0, named=True),
    )


def _cause(tables: Tables) -> Text | None:
    if "causes" not in tables:
        return None
    worst = tables["causes"].filter(pl.col("cause") != NO_CAUSE).row(0, named=True)
    if not worst["total_lost_min"]:
        return None
    return Text(
        "The costliest recorded cause is “{cause}”: {total_lost_min:,.0f} minutes, knock-on included, over "
        "{trains_affected:,} trains.",
        **worst,
    )


def _buffer(tables: Tables) -> Text | None:
    for row in tables["short_buffer"].head(1).iter_rows(named=True):
        return Text(
            "The plan is shortest of time at {place}, which trains overrun by {overrun_min:.1f} minutes on average.",
            place=_place_name(row),
            **row,
        )
    for row in tables["unused_buffer"].head(1).iter_rows(named=True):
        return Text(
            "Most buffer goes unused at {place}: {unused_min:.1f} minutes per train.", place=_place_name(row), **row
        )
    return None
