"""The illustrated lectures: every method at work, beside the exact answer."""

from lecture_models.lectures.page import write_lectures

__all__ = ["write_lectures"]
