"""Do these draws come from that posterior?"""

from lecture_models.verdict.chains import Chains
from lecture_models.verdict.judgement import Facts, Judgement, Verdict, judge
from lecture_models.verdict.reasons import explain, listed
from lecture_models.verdict.run import Run

__all__ = ["Chains", "Facts", "Judgement", "Run", "Verdict", "explain", "judge", "listed"]
