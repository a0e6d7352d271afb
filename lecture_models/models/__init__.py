"""The built-in models. Each entry of `MODELS` becomes a command."""

from lecture_models.models.beta_bernoulli import BetaBernoulli
from lecture_models.models.detection_limit import DetectionLimit
from lecture_models.models.intrinsic_scatter import IntrinsicScatter
from lecture_models.models.meta_analysis import MetaAnalysis

MODELS = (BetaBernoulli, DetectionLimit, IntrinsicScatter, MetaAnalysis)

__all__ = ["MODELS", "BetaBernoulli", "DetectionLimit", "IntrinsicScatter", "MetaAnalysis"]
