"""Make Numba's cache on disk harmless: what cannot be read is compiled, and need not be written.

Numba has no setting for this. Its own class is amended, so that PyTensor's code is covered too.
"""

import functools
import hashlib
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import CacheImpl, IndexDataCacheFile, InTreeCacheLocator

# A file ends with this and a checksum, since damaged machine code would unpickle, and then crash.
# Unpickling ignores both, so other programs can still read the file.
_SEAL = b"\nlecture-models sha256 "

_numbas_load_index = IndexDataCacheFile._load_index
_numbas_dump = IndexDataCacheFile._dump
_numbas_save = IndexDataCacheFile.save


@functools.cache
def tolerate_cache_faults() -> None:
    CacheImpl._locator_classes.append(_ReadOnlyLocator)
    IndexDataCacheFile._load_index = _load_index
    IndexDataCacheFile._load_data = _load_data
    IndexDataCacheFile._dump = _dump
    IndexDataCacheFile.save = _save


class _ReadOnlyLocator(InTreeCacheLocator):
    """The last resort, when no folder can be written in."""

    def ensure_cache_path(self) -> None:
        pass


def _load_index(cache: Any) -> dict[Any, str]:
    with suppress(Exception):  # a damaged pickle can raise anything
        return _numbas_load_index(cache)
    return {}


def _load_data(cache: Any, name: str) -> Any:
    with suppress(Exception):
        data, seal, checksum = Path(cache._data_path(name)).read_bytes().partition(_SEAL)
        if not seal or checksum == hashlib.sha256(data).digest():
            return pickle.loads(data)
    return None


def _dump(cache: Any, contents: Any) -> bytes:
    data = _numbas_dump(cache, contents)
    return data + _SEAL + hashlib.sha256(data).digest()


def _save(cache: Any, key: Any, contents: Any) -> None:
    with suppress(OSError):
        _numbas_save(cache, key, contents)
