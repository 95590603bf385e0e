"""A plain deep network, a 1-D convolutional network and an LSTM, over numeric fields.

They take what `xdeepfm` takes and ignore its categories. The last two read the fields, in order, as a sequence.
"""

from collections.abc import Sequence

import numpy as np

from railcast.methods.layers import Array, Weights, dense, layer_names, random_matrix, relu, start_dense

KERNEL = 3


def start_dnn(rng: np.random.Generator, numbers: int, levels: Sequence[int], *, network: Sequence[int]) -> Weights:
    return start_dense(rng, numbers, network)


def dnn(weights: Weights, numbers: Array, codes: Array) -> Array:
    return dense(weights, numbers)


def start_cnn(
    rng: np.random.Generator, numbers: int, levels: Sequence[int], *, filters: Sequence[int], head: Sequence[int]
) -> Weights:
    weights = start_dense(rng, numbers * filters[-1], head)
    for layer, (before, after) in enumerate(zip([1, *filters], filters, strict=False)):
        weights[f"filters{layer}"] = random_matrix(rng, KERNEL * before, after, gain=2)
        weights[f"filters{layer}_bias"] = np.zeros(after, np.float32)
    return weights


def cnn(weights: Weights, numbers: Array, codes: Array) -> Array:
    xp, fields = numbers.__array_namespace__(), numbers.shape[1]
    x = numbers[:, :, None]
    for name in layer_names(weights, "filters"):
        padded = xp.pad(x, ((0, 0), (KERNEL // 2, KERNEL // 2), (0, 0)))
        windows = xp.concat([padded[:, offset : offset + fields] for offset in range(KERNEL)], axis=2)
        x = relu(windows @ weights[name] + weights[f"{name}_bias"])
    return dense(weights, x.reshape(len(numbers), -1))


def start_lstm(
    rng: np.random.Generator, numbers: int, levels: Sequence[int], *, units: int, head: Sequence[int]
) -> Weights:
    # The gates are in the order input, forget, output, candidate. An open forget gate lets the first fields count.
    return start_dense(rng, units, head) | {
        "gates_from_input": random_matrix(rng, 1, 4 * units),
        "gates_from_state": random_matrix(rng, units, 4 * units),
        "gates_bias": np.repeat(np.array([0, 1, 0, 0], np.float32), units),
    }


def lstm(weights: Weights, numbers: Array, codes: Array) -> Array:
    xp = numbers.__array_namespace__()
    state = cell = xp.zeros((len(numbers), len(weights["gates_from_state"])), numbers.dtype)
    for field in range(numbers.shape[1]):
        gates = numbers[:, field, None] * weights["gates_from_input"] + state @ weights["gates_from_state"]
        *sigmoid_gates, candidate = xp.split(gates + weights["gates_bias"], 4, axis=1)
        admit, keep, show = ((1 + xp.tanh(gate / 2)) / 2 for gate in sigmoid_gates)
        cell = keep * cell + admit * xp.tanh(candidate)
        state = show * xp.tanh(cell)
    return dense(weights, state)
