"""Files in, data frames out."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lecture_models.tables.rows import number_rows


def read_table(source: Any, *, sheet: str | int | None = None) -> pd.DataFrame:
    """Read a CSV file."""
    with Path(source).open("rb") as file:
        frame = pd.read_csv(file, skip_blank_lines=False)
    frame.attrs["source"] = str(source)
    return number_rows(frame, np.arange(len(frame)) + 2)
