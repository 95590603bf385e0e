"""What the delay report's page shows. Charts hold the worst few; the tables behind them are whole."""

import polars as pl

from railcast.delay.analysis.findings import Tables, figures, findings
from railcast.delay.analysis.punctuality import share_column
from railcast.delay.analysis.tally import Question
from railcast.delay.recovery import bars
from railcast.language import Text
from railcast.report import Chart, Report, Section, View, charts

BARS = 15
ROWS = 20
OUTCOMES = {"late": charts.ORANGE, "cancelled": charts.RED, "unmeasured": "#c3cad2"}
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# A record shorter than this is drawn day by day, and a longer one month by month.
DAILY_UP_TO_DAYS = 120


def page(tables: Tables, question: Question, headline_min: float) -> Report:
    days = tables["punctuality_by_date"]["date"]
    span = Text("{first} to {last}, {days:,} days on record", first=days[0], last=days[-1], days=len(days))
    sections = [
        _when(tables, headline_min, question.passes),
        _handover(tables),
        _where(tables, headline_min),
        _time_lost(tables),
        _buffers(tables, official=question.official is not None),
        _knock_on(tables, question.headway_min),
        _causes(tables),
    ]
    return Report(
        Text("Where time is lost and regained"),
        findings(tables, headline_min),
        [section for section in sections if section],
        tables,
        subtitle=question.selection.subtitle(span),
        figures=figures(tables, headline_min),
    )


def _when(tables: Tables, limit: float, passes: bool) -> Section:
    share = share_column(limit)
    period = "date" if tables["punctuality_by_date"].height <= DAILY_UP_TO_DAYS else "month"
    weekdays = tables["punctuality_by_weekday"].with_columns(
        day_name=pl.lit(pl.Series(WEEKDAYS)).gather(pl.col("weekday") - 1)
    )
    counted = Text("stops and passing points") if passes else Text("stops")
    over_time = charts.lines(tables[f"punctuality_by_{period}"], period, share, Text("On time, through the period"))
    return Section(
        Text("Punctuality"),
        [
            Text(
                "Calls at {counted} are judged on arrival, or on departure where no arrival was measured. On time "
                "means at most {limit:g} minutes late.",
                counted=counted,
                limit=limit,
            )
        ],
        [
            over_time,
            _by_hour(tables["punctuality_by_hour"], share),
            _missed(tables["punctuality"], "point", share, Text("Not on time, overall and at the ends of runs")),
            _missed(weekdays, "day_name", share, Text("Not on time, by weekday")),
        ],
        [
            View("punctuality"),
            View(
                "punctuality_by_month",
                Text("By month"),
                36,
                [*tables["punctuality_by_month"].drop("measured_calls").columns],
            ),
        ],
    )


def _handover(tables: Tables) -> Section | None:
    if "handover" not in tables or tables["handover"].is_empty():
        return None
    pairs = tables["handover"].head(BARS // 2)
    pairs = pairs.with_columns(place=pl.format("{} → {}", "entry_station", "exit_station"))
    title = Text("Mean lateness on entering and on leaving")
    return Section(
        Text("Delay received and handed on"),
        [
            Text(
                "The territory takes a train over when it arrives at the first station, or starts there, and hands it "
                "on when it arrives at the last. Trains measured at both count, and an early one counts as 0."
            )
        ],
        [bars.paired(pairs, "place", ("received_min", "handed_on_min"), title)],
        [View("handover", rows=ROWS)],
    )


def _where(tables: Tables, limit: float) -> Section:
    share = share_column(limit)
    titles = {
        "station": Text("Stations with most calls not on time"),
        "train": Text("Trains with most calls not on time"),
    }
    return Section(
        Text("Stations and trains"),
        charts=[_missed(tables[f"punctuality_by_{key}"], key, share, title, "calls") for key, title in titles.items()],
        views=[View(f"punctuality_by_{key}", title, ROWS) for key, title in titles.items()],
    )


def _time_lost(tables: Tables) -> Section | None:
    sections, stops = _named(tables["sections"]), tables["stops"].with_columns(place="station")
    kinds = [
        (sections, Text("Sections: most lost and most regained"), Text("Running time, planned and achieved")),
        (stops, Text("Stops: most lost and most regained"), Text("Dwell time, planned and achieved")),
    ]
    kinds = [(_extremes(table), balance, times) for table, balance, times in kinds if table.height]
    text = [
        Text(
            "A section runs from one measured point to the next. Time is lost when a train becomes later, and regained "
            "when a late train becomes less late."
        )
    ]
    if stops.is_empty():
        text.append(Text("No call has both its arrival and its departure measured, so each section includes its stop."))
    drawn = [
        chart
        for table, balance, times in kinds
        for chart in (
            _balance(table, balance),
            bars.paired(table, "place", ("planned_time_min", "achieved_time_min"), times),
        )
    ]
    columns = ("trains", "planned_time_min", "achieved_time_min", "time_lost_min", "time_regained_min", "net_lost_min")
    views = [
        View("sections", Text("Sections, by net time lost"), ROWS, ("from_station", "to_station", *columns)),
        View("stops", Text("Stops, by net time lost"), ROWS, ("station", *columns)),
    ]
    views = [view for view in views if tables[view.table].height]
    return Section(Text("Time lost and regained"), text, drawn, views) if kinds else None


def _buffers(tables: Tables, official: bool) -> Section | None:
    titles = {"short_buffer": Text("Where buffer is short"), "unused_buffer": Text("Where buffer is unused")}
    titles = {name: title for name, title in titles.items() if tables[name].height}
    text = [
        Text(
            "Buffer is what the quickest 5% of trains gain on their plan. It is short where trains overrun their plan "
            "on average, with no overrun counted above 10 minutes, and unused as far as it does not go to making up "
            "lateness. Places are ranked by minutes per day."
        ),
        *(
            [Text("Where official minimum times were given, buffer is the planned time less those.")]
            if official
            else []
        ),
    ]
    drawn = [
        charts.bars(_named(tables[name]).head(BARS), "place", "per_day_min", title) for name, title in titles.items()
    ]
    views = [View(name, title, ROWS) for name, title in titles.items()]
    return Section(Text("Buffers"), text, drawn, views) if titles else None


def _knock_on(tables: Tables, headway_min: float) -> Section | None:
    if tables["delay_by_station"].is_empty():
        return None
    rule = Text(
        "A loss of a minute or more is knock-on if it ends with the train no more than {headway:g} + 1 minutes behind "
        "another on the same track, or just after an opposing train has cleared a single track. Being overtaken "
        "accounts for two headways at most. Every other loss is primary, including those from trains that are not in "
        "these records and from late stock or crew.",
        headway=headway_min,
    )
    drawn = [_stacked(tables["delay_by_station"], "station", Text("Time lost at and on the way to each station"))]
    if tables["knock_on_trains"].is_empty():
        return Section(Text("Primary and knock-on delay"), [rule], drawn)
    title = Text("Trains that pass on most")
    drawn.append(charts.bars(tables["knock_on_trains"].head(BARS), "train", "passed_on_min", title))
    return Section(Text("Primary and knock-on delay"), [rule], drawn, [View("knock_on_trains", title, ROWS)])


def _causes(tables: Tables) -> Section | None:
    if "causes" not in tables:
        return None
    text = Text("Knock-on delay is followed back from train to train, and charged to the cause that set it off.")
    return Section(
        Text("Causes"), [text], [_stacked(tables["causes"], "cause", Text("Time lost by cause"))], [View("causes")]
    )


def _extremes(table: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([table.head(BARS // 2), table[BARS // 2 :].tail(BARS // 2)])


def _named(table: pl.DataFrame) -> pl.DataFrame:
    onward = pl.when(pl.col("from_station") != pl.col("to_station")).then("to_station")
    return table.with_columns(place=pl.concat_str("from_station", onward, separator=" → ", ignore_nulls=True))


def _outcomes(table: pl.DataFrame, label: str, share: str) -> pl.DataFrame:
    """The calls that were not on time, or not known to be, as counts and as shares."""
    on_time = (pl.col(share).fill_null(0) * (pl.col("calls") - pl.col("unmeasured_calls"))).round().cast(pl.Int64)
    counts = {
        "late": pl.col("measured_calls") - on_time,
        "cancelled": pl.col("cancelled_calls"),
        "unmeasured": pl.col("unmeasured_calls"),
    }
    data = table.select(label, total="calls", **counts)
    data = data.unpivot(index=[label, "total"], variable_name="call_outcome", value_name="calls")
    return data.with_columns(calls_share=pl.col("calls") / pl.col("total")).drop("total")


def _missed(table: pl.DataFrame, label: str, share: str, title: str, value: str = "calls_share") -> Chart:
    return bars.level_bars(_outcomes(table.head(BARS), label, share), label, value, "call_outcome", OUTCOMES, title)


def _by_hour(table: pl.DataFrame, share: str) -> Chart:
    data = _outcomes(table, table.columns[0], share)
    hours = charts.channel(data, table.columns[0], type="ordinal", scale={"domain": list(range(24))})
    columns = bars.coloured(data, "call_outcome", OUTCOMES, x=hours, y="calls_share")
    return charts.chart(columns.pop("data"), Text("Not on time, by planned hour"), columns)


def _balance(table: pl.DataFrame, title: str) -> Chart:
    colours = {"time_regained_min": charts.BLUE, "time_lost_min": charts.ORANGE}
    data = bars.time_parts(table.with_columns(-pl.col("time_regained_min")), "place", tuple(colours))
    return bars.level_bars(data, "place", "minutes", "time_part", colours, title)


def _stacked(table: pl.DataFrame, label: str, title: str) -> Chart:
    colours = {"primary_min": charts.BLUE, "knock_on_min": charts.ORANGE}
    return bars.level_bars(
        bars.time_parts(table.head(BARS), label, tuple(colours)), label, "minutes", "time_part", colours, title
    )
