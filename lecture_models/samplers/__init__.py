"""Every sampling method of the lectures, on plain functions and SciPy distributions."""

# Imported eagerly: a submodule that loaded later would replace the function of the same name.
from lecture_models.samplers.envelope import find_log_k
from lecture_models.samplers.inverse_cdf import inverse_cdf
from lecture_models.samplers.rejection import rejection
from lecture_models.samplers.result import ChainDraws, Draws

__all__ = ["ChainDraws", "Draws", "find_log_k", "inverse_cdf", "rejection"]
