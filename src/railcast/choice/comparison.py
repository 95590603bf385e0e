"""Fitting several models on some people and scoring them on others: what a backtest and a study share."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from importlib import import_module

import numpy as np
import polars as pl

from railcast import parallel
from railcast.choice.cases import Cases
from railcast.choice.fitting import fit_cases
from railcast.choice.inputs import InputSettings
from railcast.choice.model import ChoiceModel
from railcast.choice.models import BASELINES, classifiers
from railcast.errors import InputError
from railcast.evaluation import first_test_day
from railcast.language import Text
from railcast.methods.boosting import lightgbm
from railcast.report import Figure, Section, View, charts

FOLDS = 4
FEWEST_CASES = 20
LEAST_PROBABILITY = 1e-6
# The cases to fit on and those to test on.
Split = tuple[np.ndarray, np.ndarray]
GIVES_IT_AWAY = Text(
    "These are bookings. Inputs that describe the booked route, such as its time, wait and fare, reveal the answer: "
    "they flatter every score here, and changing them says nothing about what a traveller would do. "
    "For that, add the options passed over with railcast choice itineraries --bookings."
)


@dataclass(frozen=True)
class Comparison:
    """forecasts: a row per model, tested case and option, with `probability`, `chosen` and `predicted`.
    models: those fitted on the first split.
    """

    forecasts: pl.DataFrame
    models: dict[str, ChoiceModel]
    notes: list[Text]

    def scores(self) -> pl.DataFrame:
        """One row per model: cases, log_loss, accuracy, and gain, the cut in log loss against the constant shares."""
        scores = (
            self.forecasts.filter("chosen")
            .group_by("model", maintain_order=True)
            .agg(
                cases=pl.len(),
                log_loss=-pl.col("probability").clip(LEAST_PROBABILITY).log().mean(),
                accuracy=pl.col("predicted").mean(),
            )
        )
        naive = pl.col("log_loss").filter(pl.col("model") == BASELINES[0]).first()
        return scores.with_columns(gain=pl.when(naive > 0).then(1 - pl.col("log_loss") / naive))

    def by_option(self) -> pl.DataFrame:
        """One row per model and option. Precision is null for an option that the model never predicts."""
        chosen, predicted = pl.col("chosen").sum(), pl.col("predicted").sum()
        both = (pl.col("chosen") & pl.col("predicted")).sum()
        table = self.forecasts.group_by("model", "option", maintain_order=True).agg(
            times_chosen=chosen,
            precision=both / predicted,
            recall=both / chosen,
            f1=2 * both / (chosen + predicted),
            predicted_share=pl.col("probability").sum(),
        )
        total = pl.col("times_chosen").sum().over("model")
        table = table.with_columns(pl.col("predicted_share") / total, actual_share=pl.col("times_chosen") / total)
        return table.fill_nan(None).sort("times_chosen", "option", descending=[True, False], maintain_order=True)


def person_splits(cases: Cases, test_from: date | str | None, seed: int) -> list[Split]:
    """Four folds of the people or, with `test_from`, the later cases against the earlier ones of other people."""
    if len(cases) < FEWEST_CASES:
        raise InputError(
            "Testing needs at least {least} cases, and there are {count}.", least=FEWEST_CASES, count=len(cases)
        )
    if test_from is None:
        folds = cases.folds(FOLDS, seed)
        return [(folds != fold, folds == fold) for fold in np.unique(folds)]
    if "date" not in cases.frame.columns:
        raise InputError("--test-from needs a date column. Without it, people are split at random.")
    days = cases.frame["date"].gather(cases.sets.starts)
    first = first_test_day(days, test_from)
    earlier, later = (mask.fill_null(False).to_numpy() for mask in (days < first, days >= first))
    return [(earlier & ~np.isin(cases.people, cases.people[later]), later)]


def compare(cases: Cases, splits: list[Split], chosen: Mapping[str, InputSettings], seed: int) -> Comparison:
    """A model that cannot be fitted to these cases is left out with a note, unless it is the first or the baseline."""
    _import_libraries(chosen)
    tasks = [(name, settings, split) for name, settings in chosen.items() for split in splits]
    results = iter(parallel.map(partial(_fit_and_test, cases, seed), tasks, Text("Fitting every model")))
    forecasts, models, notes = [], {}, []
    for name in chosen:
        own = [next(results) for _ in splits]
        done = [result for result in own if not isinstance(result, Text)]
        problem = next((result for result in own if isinstance(result, Text)), None)
        if problem is None:
            models[name], _, remarks = done[0]
            forecasts += [frame for _, frame, _ in done]
            notes += remarks
        elif not models or name in BASELINES:
            raise InputError(problem)
        else:
            notes.append(Text("The {model} model was left out. {problem}", model=name, problem=problem))
    return Comparison(pl.concat(forecasts), models, list(dict.fromkeys(notes)))


def _import_libraries(chosen: Mapping[str, InputSettings]) -> None:
    """Before threads start, which could otherwise meet half-imported modules."""
    if any(isinstance(settings, classifiers.Settings) for settings in chosen.values()):
        import_module("sklearn.ensemble")
    if "default" in chosen:
        lightgbm()


def _fit_and_test(
    cases: Cases, seed: int, task: tuple[str, InputSettings, Split]
) -> tuple[ChoiceModel, pl.DataFrame, list[Text]] | Text:
    name, settings, (fit_on, test_on) = task
    try:
        model, notes = fit_cases(cases.only(fit_on), name, settings, seed)
    except InputError as error:
        return error.text
    test = cases.only(test_on)
    probability = model.probabilities(test)
    predicted = np.zeros(len(probability), bool)
    predicted[test.sets.highest(probability)] = True
    forecasts = test.frame.select(
        pl.lit(name).alias("model"),
        "case",
        "option",
        "chosen",
        probability=pl.Series(probability),
        predicted=pl.Series(predicted),
    )
    return model, forecasts, notes


def verdict(scores: pl.DataFrame) -> tuple[list[str], list[Figure]]:
    """For the first model of `scores`, beside the constant shares."""
    lead, naive = scores.row(0, named=True), scores.row(by_predicate=pl.col("model") == BASELINES[0], named=True)
    facts = lead | {"naive_accuracy": naive["accuracy"], "naive_loss": naive["log_loss"]}
    findings: list[str] = [
        Text(
            "The {model} model names the chosen option in {accuracy:.1%} of {cases:,} cases from people it had not "
            "seen. Always guessing the commonest is right in {naive_accuracy:.1%}.",
            **facts,
        ),
        Text("Its log loss is {log_loss:.3f}: {gain:.0%} below that of constant shares ({naive_loss:.3f}).", **facts)
        if (lead["gain"] or 0) > 0
        else Text(
            "It does not beat constant shares: its log loss is {log_loss:.3f}, against {naive_loss:.3f}.", **facts
        ),
    ]
    figures = [
        Figure(f"{lead['accuracy']:.1%}", Text("of choices predicted")),
        Figure(f"{naive['accuracy']:.1%}", Text("by the constant guess")),
        Figure(f"{lead['log_loss']:.3f}", Text("log loss")),
    ]
    return findings, figures


def score_sections(scores: pl.DataFrame, by_option: pl.DataFrame) -> list[Section]:
    """These show the tables `scores` and `by_option`."""
    shown = by_option.head(6 * scores.height)
    return [
        Section(
            Text("Every model on the same cases"),
            [Text("No person is on both sides of a split. Log loss scores the probabilities; lower is better.")],
            [
                charts.bars(scores, "model", "log_loss", Text("Log loss")),
                charts.bars(scores, "model", "accuracy", Text("Choices predicted")),
            ],
            [View("scores")],
        ),
        Section(
            Text("Option by option"),
            [
                Text(
                    "Precision: how often the option was chosen when predicted. "
                    "Recall: how often it was predicted when chosen. F1 is their harmonic mean."
                )
            ],
            [
                charts.bars(shown, "option", "f1", Text("F1 of each option"), "model"),
                charts.bars(shown, "option", "recall", Text("Recall of each option"), "model"),
            ],
            [View("by_option", rows=shown.height)],
        ),
    ]
