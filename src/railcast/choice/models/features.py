"""What the default model sees of each option. Every column says which way it may move the option's utility.

A fare or a time may only lower its own option's utility and only raise a rival's. Under a softmax it then cannot
raise its own option's share.
"""

from dataclasses import dataclass

import numpy as np

from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs, Term

# So many of the most chosen options get coefficients of their own, and so many are seen by name as rivals.
SHAPED_OPTIONS, NAMED_RIVALS = 8, 6
# An absent rival looks like one too dear to matter.
ABSENT = 1e30
# Penalties on the linear part's coefficients, which are all on a unit scale.
CONSTANT, SHARED, PER_OPTION, TRAVELLER = 0.1, 0.3, 10.0, 1.0
# Other inputs are cut off so many spreads from their mean.
FARTHEST = 4


@dataclass(frozen=True)
class Columns:
    x: np.ndarray
    direction: np.ndarray
    penalty: np.ndarray

    @classmethod
    def of(cls, columns: list[tuple[np.ndarray, int, float]], dtype: type) -> "Columns":
        values, direction, penalty = zip(*columns, strict=True)
        return cls(np.array(values, dtype=dtype).T, np.array(direction), np.array(penalty))


def linear_columns(inputs: Inputs, values: np.ndarray, membership: np.ndarray) -> Columns:
    """For the logit. A fare or time enters negated, straight and as a logarithm, for all options and for each."""
    shaped = membership.T[:SHAPED_OPTIONS]
    columns = [(own, 0, CONSTANT) for own in membership.T]
    for term, value in zip(inputs.terms, values.T, strict=True):
        straight = (value - term.mean) / (term.spread if term.is_number else 1)
        if _is_burden(inputs, term):
            curved = (_logarithm(value, term) - _logarithm(np.array(term.mean), term)) * _size(term) / term.spread
            for burden in (-straight, -curved):
                columns += [(burden, 1, SHARED), *((burden * own, 1, PER_OPTION) for own in shaped)]
        elif term.input in inputs.of_options:
            straight = straight.clip(-FARTHEST, FARTHEST)
            columns += [(straight, 0, SHARED), *((straight * own, 0, PER_OPTION) for own in shaped)]
        else:
            columns += [(straight.clip(-FARTHEST, FARTHEST) * own, 0, TRAVELLER) for own in shaped]
    return Columns.of(columns, float)


def flexible_columns(inputs: Inputs, cases: Cases, values: np.ndarray, membership: np.ndarray) -> Columns:
    """For the network and the trees: each term, how it stands against the lowest rival, and each rival's own."""
    sets, codes, values = cases.sets, inputs.codes(cases), values.clip(-ABSENT, ABSENT)
    rivals = range(min(len(inputs.options), NAMED_RIVALS) if inputs.of_options else 0)
    row_of = np.full((len(inputs.options) + 1, len(cases)), -1)
    row_of[codes[::-1], sets.case[::-1]] = np.arange(len(codes))[::-1]
    rival_rows = [row_of[rival][sets.case] for rival in rivals]

    columns = [(own, 0, 0.0) for own in membership.T]
    for term, value in zip(inputs.terms, values.T, strict=True):
        burden = int(_is_burden(inputs, term))
        columns.append((value, -burden, 0))
        if not (term.is_number and term.input in inputs.of_options):
            continue
        lowest = sets.lowest_rival(value)
        columns.append((value - lowest, -burden, 0))
        if burden:
            columns.append((_logarithm(value, term) - _logarithm(lowest, term), -1, 0))
        for rival, rows in zip(rivals, rival_rows, strict=True):
            theirs = np.where(rows < 0, ABSENT if burden else term.lowest - term.spread, value[rows])
            columns.append((np.where(codes == rival, term.mean, theirs) if burden else theirs, burden, 0))
    return Columns.of(columns, np.float32)


def _is_burden(inputs: Inputs, term: Term) -> bool:
    return term.is_number and term.input in inputs.burdens


def _size(term: Term) -> float:
    return max(abs(term.mean), term.spread)


def _logarithm(value: np.ndarray, term: Term) -> np.ndarray:
    """Like a logarithm for usual values, and still rising at zero and below."""
    return np.arcsinh(value / (0.2 * _size(term)))
