"""How large a table may be."""

from lecture_models.core.errors import DataError

MAX_ROWS = 10_000_000
"""The most rows that a table or a column may have."""

MAX_BYTES = 1_000_000_000
"""The largest file that is read."""


def require_few_rows(count: int) -> None:
    """Refuse a table that is past `MAX_ROWS`."""
    if count > MAX_ROWS:
        raise DataError(
            f"The table has {count:,} rows, past the limit of {MAX_ROWS:,}. Fit a sample of them."
        )


def require_few_bytes(count: int) -> None:
    """Refuse a file that is past `MAX_BYTES`."""
    if count > MAX_BYTES:
        raise DataError(
            f"The file is past the limit of {MAX_BYTES:,} bytes. Read its columns with pandas."
        )
