"""The log posterior of theta, up to a constant."""

from typing import Any

import numpy as np

from lecture_models.models.intrinsic_scatter.by_hand.cells import cells, intrinsic_variances
from lecture_models.models.intrinsic_scatter.by_hand.layout import Layout, Rows
from lecture_models.models.intrinsic_scatter.by_hand.links import linked
from lecture_models.models.intrinsic_scatter.by_hand.offsets import by_group
from lecture_models.models.intrinsic_scatter.by_hand.window import (
    divide_by_selection,
    through_window,
)
from lecture_models.models.intrinsic_scatter.data.variance_nodes import Nodes
from lecture_models.samplers.compiled.jit import inlined, jit, large


@inlined
def prior_density(value: Any, form: Any) -> tuple[Any, Any]:
    """exp(the first) × the second, so that several priors can share one logarithm.

    As Python, it also takes an array of values.
    """
    u = (value - form["location"]) / form["scale"]
    exponent, factor = 0.0, 1.0
    if form["power"]:
        exponent += form["power"] * np.log(np.abs(u))
    if form["weight"]:
        size = u * u if form["exponent"] == 2 else np.abs(u) ** form["exponent"]
        exponent -= form["weight"] * size
    if form["tail"] == 1:
        factor = 1 / (1 + u * u)
    elif form["tail"]:
        exponent -= form["tail"] * np.log(1 + u * u)
    return exponent, factor


@inlined
def unpacked(theta: np.ndarray, layout: Layout) -> tuple[np.ndarray, float]:
    """The values that the likelihood reads, until the next call, and the log prior of theta."""
    values, total, product = layout.scratch, 0.0, 1.0
    for a in range(len(values)):
        values[a] = layout.constant[a]
    for j in range(len(theta)):
        value, jacobian = linked(theta[j], layout.forms[j])
        exponent, factor = prior_density(value, layout.forms[j])
        total, product = total + exponent, product * factor * jacobian
        if not 1e-50 < product < 1e50:  # before it leaves the range of floats
            total, product = total + np.log(product), 1.0
        for a in range(len(values)):
            values[a] += layout.matrix[a, j] * value
    return values, total + np.log(product)


@jit
def values_at(thetas: np.ndarray, layout: Layout) -> np.ndarray:
    values = np.empty((len(thetas), len(layout.scratch)))
    for s in range(len(thetas)):
        for a, value in enumerate(unpacked(thetas[s], layout)[0]):
            values[s, a] = value
    return values


# The plain model, by variance nodes.


@inlined
def squared_residuals(line: np.ndarray, nodes: Nodes, k: int) -> float:
    """Node k's sum of squares about the `line`, whose first entries are the height and slopes."""
    m, moments, baseline = len(nodes.baseline), nodes.moments, nodes.baseline
    total = moments[k, m, m]
    for a in range(m):
        inner = -2 * moments[k, a, m]
        for b in range(m):
            inner += moments[k, a, b] * (line[b] - baseline[b])
        total += (line[a] - baseline[a]) * inner
    return total


@inlined
def node_term(squares: float, scatter: float, nodes: Nodes, k: int) -> float:
    variance = nodes.variance[k] + scatter * scatter
    return -(nodes.rows[k] * np.log(2 * np.pi * variance) + squares / variance) / 2


@inlined
def log_likelihood_by_nodes(values: np.ndarray, layout: Layout, nodes: Nodes) -> float:
    line, scatter, total = values[layout.at.height :], values[layout.at.scatter], 0.0
    for k in range(len(nodes.rows)):
        total += node_term(squared_residuals(line, nodes, k), scatter, nodes, k)
    return total


@jit
def log_density_by_nodes(theta: np.ndarray, layout: Layout, nodes: Nodes) -> float:
    values, total = unpacked(theta, layout)
    return total + log_likelihood_by_nodes(values, layout, nodes)


# Any model, by rows or by groups. The two are apart, since each takes seconds to compile.


@inlined
def row_terms(values: np.ndarray, layout: Layout, rows: Rows) -> np.ndarray:
    """The log likelihood of each row."""
    found = cells(values, layout.at, rows)
    exponent, factor = through_window(found, rows.side)
    if rows.chance.side:
        divide_by_selection(factor, found, intrinsic_variances(values, layout.at, rows), rows)
    totals, first = np.empty(len(rows.counts)), 0
    if exponent.size == len(totals):
        for i in range(len(totals)):
            totals[i] = exponent[0, i] + np.log(factor[0, i])
        return totals
    for row, count in enumerate(rows.counts):
        top, total = -1e300, 0.0
        for k in range(len(exponent)):
            for i in range(first, first + count):
                top = max(top, exponent[k, i])
        for k in range(len(exponent)):
            for i in range(first, first + count):
                total += np.exp(exponent[k, i] - top) * factor[k, i]
        totals[row], first = top + np.log(total), first + count
    return totals


@inlined
def group_terms(values: np.ndarray, layout: Layout, rows: Rows) -> np.ndarray:
    return by_group(cells(values, layout.at, rows), values, layout.at, rows).log_likelihood


@inlined
def _weighted_sum(terms: np.ndarray, weight: np.ndarray) -> float:
    total = 0.0
    for i in range(len(terms)):
        total += weight[i] * terms[i]
    return total


@large
def log_density_by_rows(theta: np.ndarray, layout: Layout, rows: Rows) -> float:
    values, log_prior = unpacked(theta, layout)
    return log_prior + _weighted_sum(row_terms(values, layout, rows), rows.weight)


@large
def log_density_by_groups(theta: np.ndarray, layout: Layout, rows: Rows) -> float:
    values, log_prior = unpacked(theta, layout)
    return log_prior + _weighted_sum(group_terms(values, layout, rows), rows.weight)
