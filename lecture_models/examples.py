"""The tables that come with the package."""

from pathlib import Path

import pandas as pd

from lecture_models.core.errors import DataError
from lecture_models.tables import read_table


def load_example(name: str) -> pd.DataFrame:
    """Read an example table, such as "tully_fisher". data/README.md lists them, with credits."""
    package = Path(__file__).parent
    folder = package / "data" if (package / "data").is_dir() else package.parent / "data"
    tables = {path.stem: path for path in sorted(folder.glob("*.csv"))}
    if name not in tables:
        raise DataError(f"There is no example {name!r}. The examples are {', '.join(tables)}.")
    return read_table(tables[name])
