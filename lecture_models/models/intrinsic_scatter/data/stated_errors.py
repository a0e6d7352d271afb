"""From a column and the errors that were stated for it to its `Readings`."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from lecture_models import tables
from lecture_models.core.errors import DataError
from lecture_models.models.fields import numbers_or_constant
from lecture_models.models.intrinsic_scatter.data.error_forms import ErrorForm
from lecture_models.models.intrinsic_scatter.data.readings import DETECTION, Readings
from lecture_models.models.intrinsic_scatter.data.refusals import LARGEST
from lecture_models.tables import Column

MOST_PERCENT = 50.0
"""Beyond this, a normal error would often make the value change its sign."""
_USUAL_DEX = 0.005, 2.0
_ODD_SHARES = 1e-4, 30.0  # errors of a usual size in dex, but outside these shares of their values
_LEAST_TYPED_SHARE = 1e-3  # one number for all rows is seldom the error of a precise column


@dataclass(frozen=True, eq=False)
class StatedErrors:
    """The errors of the column `of`, read and checked."""

    form: ErrorForm
    columns: list[Column]
    of: Column
    role: str

    @classmethod
    def read(cls, table: Any, form: ErrorForm, of: Column, role: str) -> Self:
        columns = [numbers_or_constant(table, item, role, len(of.values)) for item in form.columns]
        tables.complete_rows([of], columns)
        if form.kind == "sd" and columns[0].unit == "%" and of.unit != "%":
            form = ErrorForm("percent", form.columns)
        for c in columns:
            in_its_units = form.kind in ("sd", "bars", "interval")
            if in_its_units and c.unit and of.unit and c.unit not in (of.unit, "dex"):
                raise DataError(
                    f"Column '{of.name}' is in {of.unit}, but its error '{c.name}' is in {c.unit}. "
                    "Units are not converted. For those two kinds, give percent(COL) or dex(COL)."
                )
            if len(columns) == 1:
                remedy = "If it is a code, give --missing; for signed bars, give bars(MINUS, PLUS)."
                c.require(c.values >= 0, "is negative", remedy)
            c.require(np.abs(c.values) < LARGEST, "is too large", "Use larger units.")
        return cls(form, columns, of, role)

    def require_no_blank_zero(self, rows: np.ndarray, *, is_pooled: bool) -> None:
        """Among values with errors, 0 ± 0 is a blank. And no study that is pooled is exact."""
        errors = self.columns[0]
        is_exact = rows & (errors.values == 0)
        if self.form.kind in ("sd", "variance") and np.any(rows & (errors.values > 0)):
            self.of.doubt(is_exact & (self.of.values == 0), "has an error of 0 too")
            errors.doubt(is_exact & is_pooled, "would make this row outweigh all the others")

    def readings(self, kept: np.ndarray, side: np.ndarray, *, is_log: bool) -> Readings:
        """Of the rows `kept`. A limit whose error is blank has NaN for it."""
        value, errors = self.of.values[kept], self.columns[0].values[kept]
        match self.form.kind:
            case "sd":
                self._refuse_dex(value, errors, is_log)
                found = Readings(value, errors)
            case "variance":
                found = Readings(value, np.sqrt(errors))
            case "percent":
                self._require_shares(kept, is_log)
                found = Readings(value, share=errors / 100)
            case "dex":
                self._require_positive(kept, "its error is in dex")
                if is_log:
                    return Readings(np.log10(value), errors, side=side)
                found = Readings(value, np.log(10) * errors * value, skew=np.log(10) * errors)
            case "bars":
                minus, plus = (np.abs(c.values[kept]) for c in self.columns)
                found = Readings.with_bars(value, minus, plus, 1.0)
            case "interval":
                found = self._interval(kept, side)
        found = replace(found, side=side, is_log=is_log)
        if is_log:
            needs_log = kept.copy()
            needs_log[kept] = ~(found.sd > 0) | (side != DETECTION)
            self._require_positive(needs_log, "is exact or a limit")
        return found

    def _interval(self, kept: np.ndarray, side: np.ndarray) -> Readings:
        low, high = self.columns
        is_detection = kept.copy()
        is_detection[kept] = side == DETECTION
        inside = (low.values <= self.of.values) & (self.of.values <= high.values)
        self.of.require(
            inside | ~is_detection,
            f"is not between '{low.name}' and '{high.name}'",
            "Give the lower bound first. For distances from the value, give bars(MINUS, PLUS).",
        )
        minus, plus = (np.abs(c.values - self.of.values)[kept] for c in self.columns)
        z = ndtri((1 + self.form.level) / 2)
        return Readings.with_bars(self.of.values[kept], minus, plus, z)

    def _require_positive(self, rows: np.ndarray, why: str) -> None:
        fault = f"has no logarithm, and {why}"
        self.of.require(~rows | (self.of.values > 0), fault, "If it is a code, give --missing.")

    def _require_shares(self, kept: np.ndarray, is_log: bool) -> None:
        [shares] = self.columns
        shares.require(
            ~kept | (shares.values <= MOST_PERCENT),
            f"is past the limit of {MOST_PERCENT:g}% for a normal error",
            "Give an error this large in dex.",
        )
        fault = "cannot have an error that is a percentage of it"
        usable = self.of.values > 0 if is_log else self.of.values != 0
        self.of.require(~kept | usable, fault, "Give the errors in the table's units.")

    def _refuse_dex(self, value: np.ndarray, errors: np.ndarray, is_log: bool) -> None:
        """Under a logarithm, an error is easily meant for the logarithm."""
        known, [column] = errors > 0, self.columns
        if not (is_log and known.any()):
            return
        size, usual = np.median(errors[known]), np.median(np.abs(value[known]))
        is_typed = column.name == self.role and np.ptp(errors[known]) == 0
        least = _LEAST_TYPED_SHARE if is_typed else _ODD_SHARES[0]
        is_odd = not least * usual < size < _ODD_SHARES[1] * usual
        says_so = re.search(r"(?<!in)dex", column.name.casefold())
        if says_so or (is_odd and _USUAL_DEX[0] <= size <= _USUAL_DEX[1]):
            name = f"{size:g}" if is_typed else column.name
            in_dex = f"{name}dex" if is_typed else f"dex({name})"
            raise DataError(
                f"{self.role} is about {size:.3g}, on values of '{self.of.name}' near {usual:.3g}. "
                f"If it is the error of their logarithm, give {in_dex}. If it is in the table's "
                f"units, give bars({name}, {name})."
            )
