"""Fitting a choice model, and predicting with it."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from railcast.choice.cases import PLACE, Cases, on_offer, read_cases, with_every_option
from railcast.choice.inputs import DAY_OFF, Inputs, InputSettings, choose_inputs, twins
from railcast.choice.models import MODELS, Predictor
from railcast.choice.models.classifiers import Classifier
from railcast.choice.models.logit import Logit
from railcast.errors import InputError
from railcast.language import Text, log, notify
from railcast.settings import Overrides, choose, configure
from railcast.storable import storable
from railcast.store import About, Model
from railcast.tables import Column, Source, Table, labelled, read
from railcast.tables.choices import DATE, OFFERS, bookings

if TYPE_CHECKING:
    from railcast.report import Report

SHOWN_NAMES = 5


@storable("choice-model")
@dataclass(frozen=True)
class ChoiceModel(Model):
    """`target` is the label column of the bookings that it was fitted on, or None if it was fitted on choices."""

    job = "choice"
    inputs: Inputs
    predictor: Predictor
    target: str | None = None

    def predict(self, source: Source) -> pl.DataFrame:
        """One row per row of a choices table, in its order, or per booking and option.

        case, option: as given. Bookings without ids are numbered from 1.
        probability: that the case chooses the option. A case's add up to 1; an unavailable option's is 0.
        """
        table = self.read(source)
        if self.target is None:
            rows, cases = table.frame, self.cases(on_offer(table.frame))
        else:
            rows = with_every_option(table.frame, self.inputs.options)
            cases = self.cases(rows)
        probability = np.zeros(rows.height)
        if len(cases):
            self.tell_unseen(cases)
            probability[cases.frame[PLACE].to_numpy()] = self.probabilities(cases)
        predicted = rows.select("case", "option", probability=pl.Series(probability))
        return labelled(predicted, table.simulated or self.about.simulated)

    def estimates(self) -> "Report":
        """A logit's tables: `coefficients`, `fit`, `value_of_time` and `elasticities`."""
        from railcast.choice.estimates import logit_report

        if not isinstance(self.predictor, Logit):
            raise InputError("Only a logit has coefficients to report. Fit with --model logit.")
        return logit_report(self.predictor, self.inputs, self.about)

    def read(self, source: Source) -> Table:
        """A table of the shape that the model was fitted on, with or without outcomes."""
        schema = OFFERS if self.target is None else bookings(self.target).without_needing(self.target)
        kinds = dict(self.inputs.kinds)
        if self.inputs.holidays and kinds.pop(DAY_OFF, None):
            schema = schema.with_columns(Column("date", "date", DATE.aliases))
        return read(source, schema.with_kinds(kinds), timezone=self.about.timezone)

    def cases(self, frame: pl.DataFrame) -> Cases:
        return Cases(frame, self.inputs.kinds, self.target)

    def probabilities(self, cases: Cases) -> np.ndarray:
        return self.predictor.probabilities(self.inputs, cases)

    def tell_unseen(self, cases: Cases) -> None:
        unseen = cases.frame["option"].filter(self.inputs.codes(cases) == len(self.inputs.options))
        if len(unseen):
            notify(
                "The model has no record of {options}, and takes each for an average option with its own inputs.",
                options=unseen.unique(maintain_order=True).head(SHOWN_NAMES).to_list(),
            )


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
    fitted, notes = fit_cases(read_cases(source, target), model, own, seed, holidays)
    for note in notes:
        log.warning(note)
    if model == "default" and fitted.inputs.burdens:
        log.info(Text("Raising an option's {columns} never raises its share.", columns=fitted.inputs.burdens))
    if isinstance(fitted.predictor, Classifier) and fitted.predictor.search is not None:
        best = [f"{name}={fitted.about.settings[name]}" for name in fitted.predictor.search.columns[:-1]]
        log.info(Text("The grid search chose {settings}.", settings=best))
    return fitted


def load(path: str | Path) -> ChoiceModel:
    """Open a model written by `save` or `railcast choice fit`."""
    return ChoiceModel.load(path)


def fit_cases(
    cases: Cases, name: str, settings: InputSettings, seed: int, holidays: str | None
) -> tuple[ChoiceModel, list[Text]]:
    """The model, and what the user should know about its inputs."""
    inputs, notes = choose_inputs(cases, settings, holidays)
    if name == "default":
        inputs, notes = _for_what_if(cases, inputs, notes)
    predictor = MODELS[name].fit(inputs, cases, settings, seed)
    if isinstance(predictor, Classifier) and predictor.search is not None:
        settings = replace(settings, **predictor.search.drop("accuracy").row(0, named=True))
    if isinstance(predictor, Logit):
        notes += predictor.notes()
    days = cases.frame["date"].drop_nulls().sort() if "date" in cases.frame.columns else []
    about = About(
        name,
        len(cases) if cases.target else cases.frame.height,
        list(inputs.kinds),
        *((days[0], days[-1]) if len(days) else (None, None)),
        seed=seed,
        settings=asdict(settings),
        scores={"log_likelihood": predictor.log_likelihood} if isinstance(predictor, Logit) else {},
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
