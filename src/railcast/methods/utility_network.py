"""A small network for an option's utility that can be held to rise or fall with chosen inputs (Sill, 1997)."""

from dataclasses import dataclass

import numpy as np

from railcast.methods.adam import Adam
from railcast.methods.choice_sets import ChoiceSets
from railcast.storable import storable

UNITS = 16
CASES_PER_BATCH = 256
LEARNING_RATE = 0.025
DROPOUT, MASKS = 0.1, 2_000
# Weight decay summed over the cases, so that more data is trusted more.
DECAY = 6.0
FEWEST_STEPS, MOST_STEPS, PASSES = 200, 1_000, 10


@storable("utility-network")
@dataclass(frozen=True)
class UtilityNetwork:
    """One tanh layer. `membership` gives each row's option, which has its own biases and output weights."""

    weights: np.ndarray
    biases: np.ndarray
    outputs: np.ndarray

    def utility(self, x: np.ndarray, membership: np.ndarray) -> np.ndarray:
        return (np.tanh(x @ self.weights + membership @ self.biases) * (membership @ self.outputs)).sum(axis=1)


def fit_network(
    x: np.ndarray, membership: np.ndarray, chosen: np.ndarray, sets: ChoiceSets, direction: np.ndarray, seed: int
) -> UtilityNetwork:
    """Fit by Adam on unit-scale inputs. Utility never falls with an input whose `direction` is 1, nor rises at −1."""
    random = np.random.default_rng(seed)
    held, sign = direction != 0, direction[direction != 0, None]
    weights = random.normal(0, 0.2, (x.shape[1], UNITS))
    weights[held] = sign * np.abs(weights[held]) / 5
    biases = random.normal(0, 0.5, (membership.shape[1], UNITS))
    adam = Adam([weights, biases, np.full_like(biases, 0.05)], epsilon=1e-8)
    network = UtilityNetwork(*adam.weights)

    shuffled = np.argsort(random.permutation(len(sets))[sets.case], kind="stable")
    even_size = -(-len(sets) // -(-len(sets) // CASES_PER_BATCH))
    batches = [
        (x[rows].astype(np.float32), membership[rows].astype(np.float32), chosen[rows], sets.only(rows))
        for rows in (shuffled[block] for block in sets.only(shuffled).blocks(even_size))
    ]
    # Drawing dropout anew for each step would take as long as the step.
    masks = random.random((MASKS + max(len(batch[0]) for batch in batches), x.shape[1])) > DROPOUT
    masks = (masks / (1 - DROPOUT)).astype(np.float32)
    steps = min(max(PASSES * len(batches), FEWEST_STEPS), MOST_STEPS)
    for step in range(1, steps + 1):
        inputs, members, picked, own_sets = batches[step % len(batches)]
        kept = masks[random.integers(MASKS) :][: len(inputs)]
        slopes = _slopes(network, inputs * kept, members, picked, own_sets, DECAY / len(sets))
        adam.step(LEARNING_RATE * (1 - step / steps), slopes)
        # Signed first weights under positive output weights make the whole network monotone.
        network.weights[held] = sign * np.maximum(sign * network.weights[held], 0)
        np.maximum(network.outputs, 0, out=network.outputs)
    return network


def _slopes(
    network: UtilityNetwork, x: np.ndarray, membership: np.ndarray, chosen: np.ndarray, sets: ChoiceSets, decay: float
) -> list[np.ndarray]:
    """Of the mean log loss with weight decay, for each of the network's fields."""
    hidden = np.tanh(x @ network.weights + membership @ network.biases)
    outputs = membership @ network.outputs
    miss = (sets.probabilities(np.einsum("ij,ij->i", hidden, outputs)) - chosen) / len(sets)
    miss = miss.astype(np.float32)[:, None]
    back = miss * outputs * (1 - hidden * hidden)
    return [
        x.T @ back + decay * network.weights,
        membership.T @ back,
        membership.T @ (miss * hidden) + decay * network.outputs,
    ]
