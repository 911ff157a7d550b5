"""The container of a saved model: a zip of one JSON document and the .npy arrays that it refers to.

Nothing in it is trusted. Every value is read through a `Section`, which checks its type, shape and range.
"""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leiju.notes import InputError, shorten

FORMAT_VERSION = 1
MAX_BYTES, MAX_JSON_BYTES, MAX_MEMBERS = 2**31, 2**26, 256

_DOCUMENT = "model.json"
_LARGEST = 1e100  # The squares of such numbers can still be summed.
_TYPES = {"f": ("<f4", "<f8"), "i": ("|i1", "<i2", "<i4", "<i8")}
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError, TypeError)


def write_archive(path: Path, kind: str, contents: Mapping[str, Any]) -> None:
    """Write nested dictionaries and lists, whose leaves are JSON's values or arrays of floats or signed integers.

    The same contents give the same bytes.
    """
    arrays: dict[str, NDArray[Any]] = {}

    def stored(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[f"{place}npy"] = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
            return {"array": f"{place}npy"}
        if isinstance(value, Mapping):
            return {key: stored(item, f"{place}{key}.") for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [stored(item, f"{place}{i}.") for i, item in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value

    head = {"format": "leiju model", "version": FORMAT_VERSION, "written_by": version("leiju"), "kind": kind}
    text = json.dumps(head | stored(contents, ""), ensure_ascii=False, allow_nan=False, indent=1)
    document = text.encode(errors="backslashreplace")  # Which is JSON's escape too.
    _check_size(len(document), len(document) + sum(array.nbytes + 256 for array in arrays.values()), len(arrays) + 1)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w") as member:
                np.save(member, array, allow_pickle=False)


def read_archive(path: str | os.PathLike[str]) -> "Section":
    """Return the document of a model file whose format version this release knows."""
    try:
        file = Path(path).expanduser().open("rb")
    except FileNotFoundError:
        raise InputError(f'There is no file "{path}".', f'找不到文件 "{path}"。') from None
    except OSError as error:
        raise InputError(f'Cannot read "{path}": {error.strerror}.', f'无法读取 "{path}"：{error.strerror}。') from None
    foreign = InputError(
        f'"{path}" is not a model. Give the model.leiju that an earlier run wrote.',
        f'"{path}" 不是模型文件。请指定此前运行生成的 model.leiju。',
    )
    with file:
        if file.read(2) != b"PK":
            raise foreign
        _check_size(0, os.fstat(file.fileno()).st_size, 0)
        try:
            archive = zipfile.ZipFile(file)
            members = {member.filename: member for member in archive.infolist()}
            if _DOCUMENT not in members:
                raise foreign
            _check_size(members[_DOCUMENT].file_size, sum(m.file_size for m in members.values()), len(members))
            document = json.loads(_unpack(archive, members.pop(_DOCUMENT)))
            if not isinstance(document, dict) or document.get("format") != "leiju model":
                raise foreign
            _check_version(Section(document, {}).integer("version", 1))
            return Section(document, {name: _unpack(archive, member) for name, member in members.items()})
        except InputError:
            raise
        except _FAULTS as error:
            cause = shorten(str(error), 80)
            raise _damaged(f"it is cut short or corrupt ({cause})", f"文件不完整或内容有误（{cause}）") from None


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Read no more than the member says that it holds. The checksum is tested on the way."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("unknown compression")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _check_version(number: int) -> None:
    if number > FORMAT_VERSION:
        raise InputError(
            f"The model has format version {number}, and this release reads up to {FORMAT_VERSION}. Upgrade leiju.",
            f"模型的格式版本为 {number}，当前版本最高支持 {FORMAT_VERSION}。请升级 leiju。",
        )


def _check_size(document: int, total: int, members: int) -> None:
    if document > MAX_JSON_BYTES or total >= MAX_BYTES or members > MAX_MEMBERS:
        gib, mib = f"{MAX_BYTES / 2**30:g} GiB", f"{MAX_JSON_BYTES / 2**20:g} MiB"
        raise InputError(
            f"The model is too large: the limits are {gib} in all, {mib} of JSON and {MAX_MEMBERS} parts.",
            f"模型过大：上限为总共 {gib}、其中 JSON {mib}、{MAX_MEMBERS} 个部分。",
        )


def _damaged(en: str, zh: str) -> InputError:
    return InputError(f"The model file is damaged: {en}.", f"模型文件已损坏：{zh}。")


class Section:
    """One object of the document. Each getter returns a value of the kind asked for, or raises `InputError`."""

    def __init__(self, values: Mapping[str, Any], members: Mapping[str, bytes], place: str = "") -> None:
        self._values, self._members, self._place = values, members, place

    def has(self, name: str) -> bool:
        """Tell whether a value that may be null is not. Its name must be there either way."""
        self.require(name, name in self._values)
        return self._values[name] is not None

    def require(self, name: str, holds: object) -> None:
        """Refuse the file, blaming the value called `name`, unless a condition holds."""
        if not holds:
            place = f"{self._place}{name}"
            raise _damaged(f"{place} is missing, or does not fit the rest", f"{place} 缺失或与其余部分不符")

    def text(self, name: str, allowed: Sequence[str] | None = None) -> Any:
        value = self._values.get(name)
        self.require(name, isinstance(value, str) and (allowed is None or value in allowed))
        return value

    def texts(self, name: str, length: int | None = None) -> list[str]:
        values = self._list(name, length)
        self.require(name, all(isinstance(value, str) for value in values))
        return values

    def flag(self, name: str) -> bool:
        self.require(name, isinstance(self._values.get(name), bool))
        return self._values[name]

    def integer(self, name: str, low: int = 0, high: int = 2**62) -> int:
        self.require(name, type(self._values.get(name)) is int and low <= self._values[name] <= high)
        return self._values[name]

    def number(self, name: str, low: float = -_LARGEST, high: float = _LARGEST) -> float:
        self.require(name, _is_number(self._values.get(name), low, high))
        return float(self._values[name])

    def numbers(
        self, name: str, length: int | None = None, low: float = -_LARGEST, high: float = _LARGEST
    ) -> list[float]:
        values = self._list(name, length)
        self.require(name, all(_is_number(value, low, high) for value in values))
        return [float(value) for value in values]

    def section(self, name: str) -> "Section":
        self.require(name, isinstance(self._values.get(name), dict))
        return Section(self._values[name], self._members, f"{self._place}{name}.")

    def sections(self, name: str, length: int | None = None) -> list["Section"]:
        values = self._list(name, length)
        self.require(name, all(isinstance(value, dict) for value in values))
        return [Section(value, self._members, f"{self._place}{name}.{i}.") for i, value in enumerate(values)]

    def floats(
        self, name: str, shape: Sequence[int | None], low: float = -_LARGEST, high: float = _LARGEST
    ) -> NDArray[Any]:
        """Return a read-only array of finite floats, 32 or 64 bits as stored. None in `shape` is any length."""
        return self._array(name, "f", shape, low, high)

    def integers(self, name: str, shape: Sequence[int | None], low: int, high: int) -> NDArray[np.intp]:
        """Return an array of integers from `low` to `high`, both included."""
        return self._array(name, "i", shape, low, high).astype(np.intp)

    def rank(self, name: str) -> int:
        """Return how many dimensions an array has."""
        return len(self._header(name)[0])

    def _list(self, name: str, length: int | None) -> list[Any]:
        self.require(name, isinstance(self._values.get(name), list) and length in (None, len(self._values[name])))
        return self._values[name]

    def _header(self, name: str) -> tuple[tuple[int, ...], np.dtype[Any], memoryview]:
        data = self._members.get(self.section(name).text("array"), b"")
        header = io.BytesIO(data)
        try:
            np.lib.format.read_magic(header)
            shape, fortran, dtype = np.lib.format.read_array_header_1_0(header, max_header_size=512)
        except (ValueError, TypeError, SyntaxError, TokenError):
            fortran = True
        self.require(name, not fortran)
        return shape, dtype, memoryview(data)[header.tell() :]

    def _array(self, name: str, kind: str, shape: Sequence[int | None], low: float, high: float) -> NDArray[Any]:
        found, dtype, data = self._header(name)
        self.require(name, dtype.str in _TYPES[kind] and len(found) == len(shape))
        self.require(name, all(0 <= n < MAX_BYTES and m in (None, n) for n, m in zip(found, shape, strict=True)))
        self.require(name, math.prod(found) * dtype.itemsize == len(data))
        array = np.require(np.frombuffer(data, dtype).reshape(found), requirements="A")
        self.require(name, not array.size or low <= array.min().item() <= array.max().item() <= high)
        return array


def _is_number(value: Any, low: float, high: float) -> bool:
    return type(value) in (int, float) and low <= value <= high
