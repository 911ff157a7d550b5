"""How kernels are compiled and kept on disk.

Kernels are serial, release the GIL and run without Numba's reference counting, so they cannot allocate: the caller
passes the arrays in, and small working arrays come from `memory.scratch`.
"""

import contextlib
import functools
import hashlib
import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from leiju.kernels.target import BOUNDS_CHECKED

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from leiju\.([\w.]+) import", re.MULTILINE)

OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
"""Options for all compiled code; pass them as `jit_options` to `numba.extending.overload`."""

_INLINE_OPTIONS: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, **OPTIONS}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile, on first use, a function that Python calls, and keep the machine code on disk where possible."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        dispatcher._cache = _Cache(function)
    return dispatcher


def inline(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, and that is merged into its caller."""
    return numba.njit(**_INLINE_OPTIONS)(function)


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """The hash of a source file, and the files of this package that it imports names from."""
    text = path.read_text(encoding="utf-8")
    imported = (_PACKAGE / f"{name.replace('.', '/')}.py" for name in _IMPORT.findall(text))
    return hashlib.sha256(text.encode()).digest(), [file for file in imported if file.exists()]


@functools.cache
def source_stamp(path: Path) -> bytes:
    """A hash of a file and of all that it imports, directly or not, as `from leiju.module import name`."""
    files = [path]
    for file in files:
        files.extend(imported for imported in _read(file)[1] if imported not in files)
    return hashlib.sha256(b"".join(_read(file)[0] for file in files)).digest()


class _Files(IndexDataCacheFile):
    """Names each entry after its key. Numba numbers them, and two processes can then give one name to two entries."""

    def _name(self, key: object) -> str:
        return self._index_name.replace(".nbi", f".{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def save(self, key: object, data: object) -> None:
        with contextlib.suppress(OSError):  # A full disk must not fail the fit.
            self._save_data(self._name(key), (self._source_stamp, self._dump(data)))

    def load(self, key: object) -> object:
        try:
            stamp, data = self._load_data(self._name(key))
        except FileNotFoundError:
            return None
        return pickle.loads(data) if stamp == self._source_stamp else None


class _Cache(FunctionCache):
    """Numba's cache notices edits to a function's own file only; this one also notices edits to its callees."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = numba.__version__, source_stamp(Path(function.__code__.co_filename))
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, stamp)

    def _index_key(self, signature: Any, codegen: Any) -> object:
        return repr(signature), codegen.magic_tuple(), BOUNDS_CHECKED
