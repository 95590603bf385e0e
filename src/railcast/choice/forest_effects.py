"""What the paper's forest does with each input: importance, and one- and two-way partial dependence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from railcast.choice import roles
from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs
from railcast.choice.models.classifiers import FLOOR, Classifier, classified, columns_of, side_by_side
from railcast.language import Text
from railcast.methods.dependence import grid, partial_dependence, permutation_importance
from railcast.methods.forest import Forest
from railcast.report import Chart, Section, View, charts

SHUFFLED_CASES, AVERAGED_CASES = 2_000, 200
POINTS, POINTS_TWO_WAY = 20, 12
DRAWN_OPTIONS, DRAWN_INPUTS = 6, 24


@dataclass(frozen=True)
class _Rows:
    """Cases as the forest sees them, with the options that each had on offer."""

    inputs: Inputs
    forest: Classifier
    cases: Cases

    @cached_property
    def frame(self) -> pl.DataFrame:
        return side_by_side(self.inputs, self.cases)

    @cached_property
    def offered(self) -> np.ndarray:
        return self.cases.sets.total(self.inputs.membership(self.cases)) >= 1

    def probabilities(self, rows: pl.DataFrame) -> np.ndarray:
        """For changed copies of `frame`, laid end to end."""
        weight = (self.forest.votes(rows) + FLOOR) * np.tile(self.offered, (rows.height // len(self.cases), 1))
        return weight / weight.sum(axis=1, keepdims=True)

    def dependence(self, names: list[str], points: int) -> pl.DataFrame:
        """Each option's mean probability over a grid of the inputs. An option's input is set for that option alone."""
        parts, known, by_columns = [], columns_of(self.inputs), {}
        for code, option in enumerate(self.inputs.options[:DRAWN_OPTIONS]):
            columns = tuple(known[name][code if name in self.inputs.of_options else 0] for name in names)
            settings = grid(self.frame[columns[0]], points).to_frame()
            for column in columns[1:]:
                settings = settings.join(
                    grid(self.frame[column], points).to_frame(), how="cross", maintain_order="left_right"
                )
            if settings.is_empty():
                continue
            if columns not in by_columns:
                by_columns[columns] = partial_dependence(self.probabilities, self.frame, settings)
            settings.columns = ["first", "second"][: len(names)]
            parts.append(settings.with_columns(option=pl.lit(option), probability=by_columns[columns][:, code]))
        return pl.concat(parts) if parts else pl.DataFrame()


def importance(inputs: Inputs, forest: Classifier, test: Cases, seed: int) -> tuple[Section, pl.DataFrame]:
    """One row per input, most important first.

    gini_share, cumulative_share: its share of the impurity that the trees removed, and the running total.
    permutation_loss: the rise in log loss on the test cases when it is shuffled.
    """
    assert isinstance(forest.fitted, Forest)
    rows, groups = _Rows(inputs, forest, classified(inputs, test).at_most(SHUFFLED_CASES, seed)), columns_of(inputs)
    chosen = inputs.codes(rows.cases)[rows.cases.chosen]

    def loss(frame: pl.DataFrame) -> float:
        return -np.log(rows.probabilities(frame)[np.arange(len(chosen)), chosen]).mean()

    gini = dict(zip(forest.encoding.columns, forest.fitted.importance, strict=True))
    shuffled = permutation_importance(loss, rows.frame, groups, seed=seed)
    table = pl.DataFrame(
        {"input": list(groups), "gini_share": [sum(map(gini.__getitem__, own)) for own in groups.values()]}
    )
    table = table.sort("gini_share", descending=True, maintain_order=True).with_columns(
        cumulative_share=pl.col("gini_share").cum_sum(), permutation_loss=pl.col("input").replace_strict(shuffled)
    )
    shown = table.head(DRAWN_INPUTS)
    section = Section(
        Text("Which inputs matter"),
        [
            Text(
                "Gini importance favours inputs with many values. "
                "Shuffling an input among the test cases shows what it is really worth."
            )
        ],
        [
            charts.bars(shown, "input", "gini_share", Text("Gini importance")),
            charts.bars(shown, "input", "permutation_loss", Text("Permutation importance")),
        ],
        [View("importance")],
    )
    return section, table


def dependence(
    inputs: Inputs, forest: Classifier, cases: Cases, ranked: list[str], seed: int
) -> tuple[list[Section], dict[str, pl.DataFrame]]:
    """The tables `partial_dependence`, on each of the `ranked` inputs, and `partial_dependence_two_way`."""
    rows = _Rows(inputs, forest, classified(inputs, cases).at_most(AVERAGED_CASES, seed))
    curves = {name: curve for name in ranked[:DRAWN_INPUTS] if (curve := rows.dependence([name], POINTS)).height}
    text = [
        Text(
            "The forest's mean probability for each option when one input is set to the same value for every traveller."
        )
    ]
    if inputs.of_options:
        text.append(Text("For an input that describes options, each line changes that option's own value alone."))
    sections = [Section(Text("Partial dependence"), text, [_curve(name, curve) for name, curve in curves.items()])]
    tables = {
        "partial_dependence": pl.concat(
            curve.select(
                pl.lit(name).alias("input"),
                pl.col("first").cast(pl.String).alias("input_value"),
                "option",
                "probability",
            )
            for name, curve in curves.items()
        )
    }
    pair = _time_and_fare(inputs, [name for name in curves if inputs.kinds[name] != "text"])
    if len(pair) == 2:
        surface = rows.dependence(pair, POINTS_TWO_WAY)
        maps = [
            _titled(
                charts.heatmap(own, "first", "second", "probability", option),
                x=pair[0],
                y=pair[1],
            )
            for (option,), own in surface.group_by("option", maintain_order=True)
        ]
        sections.append(
            Section(
                Text("Partial dependence on {first} and {second} together", first=pair[0], second=pair[1]), charts=maps
            )
        )
        tables["partial_dependence_two_way"] = surface.select(
            first_input=pl.lit(pair[0]),
            first_value="first",
            second_input=pl.lit(pair[1]),
            second_value="second",
            option="option",
            probability="probability",
        )
    return sections, tables


def _time_and_fare(inputs: Inputs, numbers: list[str]) -> list[str]:
    """The total time and the fare or, failing those, the most important numbers."""
    times = sorted((name for name in numbers if name in inputs.times), key=lambda name: not roles.is_total_time(name))
    fares = [name for name in numbers if name in inputs.fares]
    return list(dict.fromkeys([*times[:1], *fares[:1], *numbers]))[:2]


def _curve(name: str, curve: pl.DataFrame) -> Chart:
    if curve["first"].dtype == pl.String:
        return charts.bars(curve, "first", "probability", name, "option")
    return _titled(charts.lines(curve, "first", "probability", name, "option", height=200), x=name)


def _titled(chart: Chart, **titles: str) -> Chart:
    """With users' own column names along the axes, and a grid's values rising upwards."""
    for axis, title in titles.items():
        chart["layer"][0]["encoding"][axis] |= {"title": title} | ({"sort": "descending"} if axis == "y" else {})
    return chart
