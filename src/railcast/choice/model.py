"""A fitted choice model, and predicting with it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from railcast.choice.cases import DAY_OFF, PLACE, Cases, on_offer, with_day_off, with_every_option
from railcast.choice.inputs import Inputs
from railcast.choice.models import Predictor
from railcast.choice.models.logit import Logit
from railcast.errors import InputError
from railcast.language import notify
from railcast.storable import storable
from railcast.store import Model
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
        if self.about.holidays and kinds.pop(DAY_OFF, None):
            schema = schema.with_columns(Column("date", "date", DATE.aliases))
        return read(source, schema.with_kinds(kinds), timezone=self.about.timezone)

    def cases(self, frame: pl.DataFrame) -> Cases:
        if self.about.holidays and DAY_OFF in self.inputs.kinds:
            frame = with_day_off(frame, self.about.holidays)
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


def load(path: str | Path) -> ChoiceModel:
    """Open a model written by `save` or `railcast choice fit`."""
    return ChoiceModel.load(path)
