"""Results as HTML pages and PDF figures."""

from lecture_models.report.fit import write_figures, write_report

__all__ = ["write_figures", "write_report"]
