"""What to do about chains that have not mixed, from the evidence in the draws."""

from collections.abc import Mapping

import numpy as np

from lecture_models.verdict.chains import Chains
from lecture_models.verdict.thresholds import MAX_DIVERGED

_SELDOM, _NEARLY_ALWAYS = 0.03, 0.9  # shares of the draws that differ from the one before
_RIDGE = 0.98
_APART = 1.2  # R-hat


def advice(run: Mapping[str, Chains], label: str, share_diverged: float) -> str:
    chains = run[label]
    moved = np.mean(np.diff(chains.values) != 0)
    if share_diverged > MAX_DIVERGED:
        return diverged(share_diverged)
    if moved < _SELDOM and not chains.has_ties:
        return f"The step is far too long: only {moved:.2%} of the moves were accepted"
    if _NEARLY_ALWAYS < moved < 1 and not chains.has_ties and _creeps(chains.values):
        return f"The step is far too short: {moved:.1%} of the moves were accepted"
    partner, correlation = _closest(run, label)
    if abs(correlation) > _RIDGE:
        return (
            f"It lies on a ridge with {partner}, with a correlation of {correlation:.3f}: centre "
            "the predictor, or give a prior that tells the two apart"
        )
    if chains.r_hat > _APART:
        return "The chains are in different places: look for a second mode, or reparametrise"
    return "Drop any warm-up, draw more, or reparametrise"


def diverged(share: float) -> str:
    return (
        f"{share:.1%} of its draws diverged, so it misses a narrow part of the posterior. Write a "
        "hierarchical model in its non-centred form, or tighten the prior on its scale"
    )


def _creeps(values: np.ndarray) -> bool:
    return bool(np.std(np.diff(values)) < np.std(values, axis=1).mean() / 3)


def _closest(run: Mapping[str, Chains], label: str) -> tuple[str, float]:
    """By the correlation within chains, since two modes would correlate anything."""

    def direction(chains: Chains) -> np.ndarray:
        offsets = (chains.values - chains.values.mean(axis=1, keepdims=True)).ravel()
        offsets /= np.abs(offsets).max() or 1.0
        return offsets / (np.linalg.norm(offsets) or 1.0)

    ours = direction(run[label])
    found = [(k, float(ours @ direction(chains))) for k, chains in run.items() if not chains.defect]
    others = [pair for pair in found if abs(pair[1]) < 1 - 1e-12]  # not itself in other units
    return max(others, key=lambda pair: abs(pair[1]), default=(label, 0.0))
