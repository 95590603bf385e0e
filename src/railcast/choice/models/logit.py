"""The multinomial logit, with the coefficients that the user asks for."""

from dataclasses import dataclass

import numpy as np

from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs, InputSettings, Term, named
from railcast.errors import InputError
from railcast.language import Text
from railcast.methods.logit import covariances, fit_logit, redundant_columns
from railcast.storable import storable

# Too small to move an estimate; keeps one finite when an input predicts the choice perfectly.
PENALTY = 1e-4
MOST_CELLS = 150_000_000
FEWEST_PEOPLE = 30
CONSTANT = "constant"


@dataclass(frozen=True)
class LogitSettings(InputSettings):
    """Unless named here, an option's input has one `shared` coefficient, and a traveller's has one `per_option`.

    `base` is the option whose constant and traveller coefficients are zero: by default the most chosen.
    """

    shared: tuple[str, ...] = ()
    per_option: tuple[str, ...] = ()
    constants: bool = True
    base: str = ""


@storable("choice-logit")
@dataclass(frozen=True)
class Logit:
    """Coefficient i multiplies `inputs.terms[terms[i]]` (−1: a constant) on `inputs.options[options[i]]` (−1: on all).

    The covariances are plain, robust, and robust to one person's answers being alike. `elasticities[term][i, j]` is
    the relative change of option j's share for a relative change of the term on option i, over the fitted cases.
    `left_out` names each input that has no coefficient, with those that it could not be told apart from.
    """

    terms: list[int]
    options: list[int]
    coefficients: np.ndarray
    covariance: np.ndarray
    robust_covariance: np.ndarray
    person_covariance: np.ndarray
    log_likelihood: float
    null_log_likelihood: float
    cases: int
    people: int
    elasticities: dict[str, np.ndarray]
    left_out: dict[str, list[str]]

    degrees_of_freedom = np.inf

    @property
    def errors(self) -> np.ndarray:
        """The most robust covariance that there are enough people to estimate."""
        return self.person_covariance if self.people >= FEWEST_PEOPLE else self.covariance

    def probabilities(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        return cases.sets.probabilities(self._design(inputs, cases) @ self.coefficients)

    def with_deviations(self, inputs: Inputs, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """By the delta method."""
        x = self._design(inputs, cases)
        probability = cases.sets.probabilities(x @ self.coefficients)[:, None]
        variances, axes = np.linalg.eigh(self.errors)
        moves = probability * (x @ (axes * np.sqrt(variances.clip(0))))
        return probability[:, 0], moves - probability * cases.sets.total(moves)[cases.sets.case]

    def notes(self) -> list[Text]:
        return [
            Text("{column} has no coefficient: it cannot be told apart from {others}.", column=name, others=others)
            if others
            else Text("{column} has no coefficient: it is equal on all of a traveller's options.", column=name)
            for name, others in self.left_out.items()
        ]

    def _design(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        return _design(inputs.matrix(cases), inputs.membership(cases), list(zip(self.terms, self.options, strict=True)))


def fit(inputs: Inputs, cases: Cases, settings: LogitSettings, seed: int) -> Logit:
    values, membership = inputs.matrix(cases), inputs.membership(cases)
    wanted = _wanted(inputs, settings)
    if len(wanted) * len(values) > MOST_CELLS:
        raise InputError(
            "A logit with {count:,} coefficients is too large for {rows:,} rows. Name fewer with --set inputs=A,B.",
            count=len(wanted),
            rows=len(values),
        )
    # Uncentred, an input that varies little for its size, such as a year, would pass for a constant.
    centred = values - [term.mean * settings.constants for term in inputs.terms]
    redundant = redundant_columns(_design(centred, membership, wanted), cases.sets)
    kept, left_out = _identified(inputs, wanted, redundant, settings)
    wanted = [wanted[index] for index in kept]
    x = _design(values, membership, wanted)
    if not wanted:
        raise InputError("The logit has nothing to estimate: no constants, and no input that varies.")
    penalty = PENALTY * np.array([inputs.terms[term].spread ** 2 if term >= 0 else 1e-6 for term, _ in wanted])
    coefficients = fit_logit(x, cases.chosen, cases.sets, penalty, tolerance=1e-3)
    utility = x @ coefficients
    probability = cases.sets.probabilities(utility)

    weighted = membership * probability[:, None]
    case_shares = cases.sets.total(weighted)[cases.sets.case]

    def elasticities(term: int) -> np.ndarray:
        own = coefficients * [pair[0] == term for pair in wanted]
        pulls = weighted * (x @ own)[:, None]
        return (np.diag(pulls.sum(axis=0)) - pulls.T @ case_shares) / weighted.sum(axis=0).clip(1e-300)

    return Logit(
        [term for term, _ in wanted],
        [option for _, option in wanted],
        coefficients,
        *covariances(x, cases.chosen, cases.sets, coefficients, penalty, cases.people),
        log_likelihood=-cases.sets.loss(utility, cases.chosen),
        null_log_likelihood=-float(np.log(cases.sets.sizes).sum()),
        cases=len(cases),
        people=int(cases.people.max()) + 1,
        left_out=left_out,
        elasticities={
            term.input: elasticities(index)
            for index, term in enumerate(inputs.terms)
            if term.is_number and term.input in inputs.of_options and term.input not in left_out
        },
    )


def _wanted(inputs: Inputs, settings: LogitSettings) -> list[tuple[int, int]]:
    """Each coefficient's term and option: constants, then numbers, then categories."""
    shared, per_option = (named(names, list(inputs.kinds)) for names in (settings.shared, settings.per_option))
    for name in set(shared) & set(per_option):
        raise InputError("{column} cannot be both shared and per_option.", column=name)
    if settings.base and settings.base not in inputs.options:
        raise InputError("There is no option '{name}'. Choose from: {known}.", name=settings.base, known=inputs.options)
    every = list(range(len(inputs.options)))
    but_base = [option for option in every if inputs.options[option] != (settings.base or inputs.options[0])]

    def options(term: Term) -> list[int]:
        if term.input in inputs.of_options:
            return every if term.input in per_option else [-1]
        return [-1] if term.input in shared else but_base

    ordered = sorted(enumerate(inputs.terms), key=lambda pair: not pair[1].is_number)
    constants = [(-1, option) for option in but_base if settings.constants]
    return constants + [(index, option) for index, term in ordered for option in options(term)]


def _design(values: np.ndarray, membership: np.ndarray, wanted: list[tuple[int, int]]) -> np.ndarray:
    x = np.empty((len(values), len(wanted)), order="F")
    for index, (term, option) in enumerate(wanted):
        np.multiply(values[:, term] if term >= 0 else 1.0, membership[:, option] if option >= 0 else 1.0, x[:, index])
    return x


def _identified(
    inputs: Inputs, wanted: list[tuple[int, int]], redundant: dict[int, list[int]], settings: LogitSettings
) -> tuple[list[int], dict[str, list[str]]]:
    """The coefficients that the data can tell apart, and the inputs left with none, each with those it follows from.

    An input that the user asked for, or that is another in a different unit, is refused instead.
    """
    names = [inputs.terms[term].input if term >= 0 else CONSTANT for term, _ in wanted]
    kept = [index for index in range(len(wanted)) if index not in redundant]
    asked_for = named(settings.inputs + settings.shared + settings.per_option, list(inputs.kinds))
    left_out = {}
    for index, mix in redundant.items():
        term, name = wanted[index][0], names[index]
        if term < 0 or name in {names[other] for other in kept}:
            continue
        left_out[name] = others = list(dict.fromkeys(names[other] for other in mix))
        if not mix and name in asked_for:
            raise InputError(
                "{column} is equal on all of a traveller's options, so one shared coefficient cannot be estimated. "
                "Leave it out, or add --set per_option={column} if it describes the traveller.",
                column=name,
            )
        if name in asked_for or (inputs.terms[term].is_number and len(others) == 1 and others != [CONSTANT]):
            raise InputError(
                "{column} cannot be told apart from {others}. Name the inputs to keep with --set inputs=A,B.",
                column=name,
                others=others,
            )
    return kept, left_out
