"""xDeepFM (Lian et al., 2018): a linear term, a compressed interaction network and a ReLU network, added together.

A case is its standardised `numbers` and the `codes` of its categories. A number's embedding is its value times a
learned vector. The codes of all fields count on from one another, and -1 stands for a missing or unseen category.
"""

from collections.abc import Sequence

import numpy as np

from railcast.methods.layers import Array, Weights, dense, layer_names, random_matrix, start_dense

EMBEDDING_SPREAD = 0.1


def start(
    rng: np.random.Generator,
    numbers: int,
    levels: Sequence[int],
    *,
    embedding: int,
    cin: Sequence[int],
    network: Sequence[int],
) -> Weights:
    """Untrained weights for so many numeric fields, and category fields with so many `levels` each."""
    fields = numbers + len(levels)
    weights = start_dense(rng, fields * embedding, network)
    for name, rows in {"number": numbers, "category": sum(levels) + 1}.items():
        weights[f"{name}_embedding"] = rng.normal(0, EMBEDDING_SPREAD, (rows, embedding)).astype(np.float32)
        weights[f"{name}_linear"] = np.zeros(rows, np.float32)
    for layer, (before, width) in enumerate(zip([fields, *cin], cin, strict=False)):
        weights[f"cin{layer}"] = random_matrix(rng, before * fields, width).T.reshape(width, before, fields).copy()
    weights["pooled"] = random_matrix(rng, sum(cin), 1, gain=0.01)[:, 0]
    return weights


def compressed_interactions(embedded: Array, layers: Sequence[Array]) -> Array:
    """The CIN's pooled sums, from cases by fields by D embeddings: a column for each row of each layer.

    Layer k has the rows `Xᵏ[h] = Σᵢ Σⱼ Wᵏ[h,i,j] · (Xᵏ⁻¹[i] ∘ X⁰[j])`, and each is summed over D.
    """
    cases, _, depth = embedded.shape
    *inner, top = (weight.reshape(len(weight), -1).T for weight in layers)
    first = last = embedded.transpose(0, 2, 1)
    pooled = []
    for weight in inner:
        # The product is element-wise along D, so each of its places is a case of its own in one matrix product.
        products = (last[..., None] * first[..., None, :]).reshape(cases * depth, -1)
        last = (products @ weight).reshape(cases, depth, -1)
        pooled.append(last.sum(axis=1))
    # Only the top layer's sums are used, so summing first saves most of its work.
    pooled.append((last.transpose(0, 2, 1) @ first).reshape(cases, -1) @ top)
    return embedded.__array_namespace__().concat(pooled, axis=1)


def forward(weights: Weights, numbers: Array, codes: Array) -> Array:
    known = codes >= 0
    parts = [numbers[..., None] * weights["number_embedding"], weights["category_embedding"][codes] * known[..., None]]
    embedded = numbers.__array_namespace__().concat(parts, axis=1)
    pooled = compressed_interactions(embedded, [weights[name] for name in layer_names(weights, "cin")])
    linear = numbers @ weights["number_linear"] + (weights["category_linear"][codes] * known).sum(axis=1)
    return linear + pooled @ weights["pooled"] + dense(weights, embedded.reshape(len(numbers), -1))
