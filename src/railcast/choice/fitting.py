"""Fitting a choice model."""

from dataclasses import asdict, replace

import polars as pl

from railcast.choice.cases import Cases, read_cases
from railcast.choice.inputs import Inputs, InputSettings, choose_inputs, twins
from railcast.choice.model import ChoiceModel
from railcast.choice.models import MODELS
from railcast.choice.models.classifiers import Classifier
from railcast.choice.models.logit import Logit
from railcast.language import Text, log
from railcast.settings import Overrides, choose, configure
from railcast.store import About
from railcast.tables import Source


def fit(
    source: Source,
    *,
    model: str = "default",
    target: str | None = None,
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
) -> ChoiceModel:
    """Fit on a choices table or, with `target`, on bookings whose chosen label is in that column.

    `holidays`, a country's code, adds whether each case's `date` was a day off.
    """
    own = configure(choose(MODELS, model).settings, settings)
    fitted, notes = fit_cases(read_cases(source, target, holidays), model, own, seed)
    for note in notes:
        log.warning(note)
    if model == "default" and fitted.inputs.burdens:
        log.info(Text("Raising an option's {columns} never raises its share.", columns=fitted.inputs.burdens))
    if isinstance(fitted.predictor, Classifier) and fitted.predictor.search is not None:
        best = [f"{name}={fitted.about.settings[name]}" for name in fitted.predictor.search.columns[:-1]]
        log.info(Text("The grid search chose {settings}.", settings=best))
    return fitted


def fit_cases(cases: Cases, name: str, settings: InputSettings, seed: int) -> tuple[ChoiceModel, list[Text]]:
    """The model, and what the user should know about its inputs."""
    inputs, notes = choose_inputs(cases, settings)
    if name == "default":
        inputs, notes = _for_what_if(cases, inputs, notes)
    predictor = MODELS[name].fit(inputs, cases, settings, seed)
    if isinstance(predictor, Classifier) and predictor.search is not None:
        settings = replace(settings, **predictor.search.drop("accuracy").row(0, named=True))
    if isinstance(predictor, Logit):
        notes += predictor.notes()
    days = cases.frame.get_column("date", default=pl.Series(dtype=pl.Date)).drop_nulls().unique().to_list()
    about = About(
        name,
        len(cases) if cases.target else cases.frame.height,
        list(inputs.kinds),
        min(days, default=None),
        max(days, default=None),
        seed=seed,
        settings=asdict(settings),
        scores={"log_likelihood": predictor.log_likelihood} if isinstance(predictor, Logit) else {},
        holidays=cases.holidays,
        simulated=cases.simulated,
    )
    return ChoiceModel(about, inputs, predictor, cases.target), notes


def _for_what_if(cases: Cases, inputs: Inputs, notes: list[Text]) -> tuple[Inputs, list[Text]]:
    """One quantity in two columns would split its effect between them, and a change to one would show only half."""
    repeats = {second: first for first, second in reversed(twins(inputs, inputs.matrix(cases)))}
    notes = notes + [
        Text("{column} is not used: {reason}.", column=second, reason=Text("it repeats {column}", column=first))
        for second, first in repeats.items()
    ]
    if cases.target is None and inputs.of_options and not inputs.burdens:
        notes.append(Text("No input is named like a fare or a time. Name any with --set fares=A or --set times=B."))
    return inputs.without(repeats), notes
