"""The settings of the clustering job, shared by the function and the command. Nothing heavy is imported here."""

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Literal, Self, get_args, get_origin

from leiju.features.options import FeatureOptions
from leiju.files.options import ReadOptions
from leiju.jobs.methods import METHODS, Method
from leiju.notes import InputError, Language

MOST_SEGMENTS = 200

_METRICS = ("euclidean", "sqeuclidean", "cosine", "manhattan", "chebyshev", "correlation")  # Means suit three.


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Settings that every job shares.

    Parameters
    ----------
    seed : int
        Fixes every random choice.
    lang : {"en", "zh"}
        The language of the report. By default Chinese if the column names are.
    """

    seed: int = 0
    lang: Language | None = None


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions, FeatureOptions, RunOptions):
    """Every setting of `leiju.cluster`."""

    k: int | None = None
    method: str = "auto"
    metric: str | None = None
    init: str | None = None
    device: str | None = None
    outliers: bool = False
    height: float | None = None

    def suited_to(self, only_categories: bool) -> Self:
        """Settle "auto": k-modes for a table of categories, unless an option needs k-means."""
        if self.method == "auto" and only_categories and not self.init and not self._unfit(METHODS["kmodes"]):
            return replace(self, method="kmodes")
        return self

    def _unfit(self, method: Method) -> list[str]:
        """Return the options that were given and that a method cannot honour."""
        names = {"metric", "init", "device", "outliers", "height"} - set(method.settings)
        names |= {"points": set(), "both": {"pca"}, "categories": {"pca", "weights", "number"}}[method.takes]
        return sorted(name for name in names if getattr(self, name) not in (None, False))

    @property
    def method_name(self) -> str:
        return "kmeans" if self.method == "auto" else self.method

    @property
    def chosen_method(self) -> Method:
        return METHODS[self.method_name]

    @classmethod
    def from_python(cls, given: Mapping[str, Any]) -> Self:
        """Take lists, mappings and numbers where the command takes text."""
        textual = {field.name for field in fields(cls) if field.type == str | None}
        if unknown := set(given) - {field.name for field in fields(cls)}:
            raise TypeError(f"cluster() has no option {min(unknown)!r}.")
        plain = dict(given)
        for name, value in given.items():
            if name in textual and value is not None:
                plain[name] = _as_typed(value)
            elif hasattr(value, "item"):  # One of NumPy's numbers.
                plain[name] = value.item()
        return cls(**plain)

    def __post_init__(self) -> None:
        for field in fields(self):
            literals = [kind for kind in (field.type, *get_args(field.type)) if get_origin(kind) is Literal]
            allowed = ("auto", *METHODS) if field.name == "method" else get_args(literals[0]) if literals else ()
            if allowed and getattr(self, field.name) not in (*allowed, field.default):
                words = ", ".join(allowed)
                raise InputError(f"--{field.name} must be one of {words}.", f"--{field.name} 只能是 {words} 之一。")
        if self.k is not None and not (isinstance(self.k, Integral) and 2 <= self.k <= MOST_SEGMENTS):
            raise InputError(
                f"-k must be a whole number from 2 to {MOST_SEGMENTS}.", f"-k 必须是 2 到 {MOST_SEGMENTS} 之间的整数。"
            )
        if not (isinstance(self.seed, Integral) and 0 <= self.seed < 2**32):
            raise InputError(
                "--seed must be a whole number from 0 to 2^32 - 1.", "--seed 必须是 0 到 2^32 - 1 之间的整数。"
            )
        if unfit := self._unfit(self.chosen_method):
            raise InputError(
                f"--{unfit[0]} does not apply to --method {self.method_name}.",
                f"--{unfit[0]} 不适用于 --method {self.method_name}。",
            )
        if self.height is not None and (self.k or not self.height > 0):
            raise InputError(
                "--height must be positive, and takes the place of -k.", "--height 必须为正数，且不能与 -k 同时使用。"
            )
        if self.metric not in (None, *_METRICS):
            raise InputError(
                f"--metric {self.metric} does not apply to prepared columns. Use one of {', '.join(_METRICS)}.",
                f"--metric {self.metric} 不适用于处理后的列。可选：{', '.join(_METRICS)}。",
            )
        if self.method_name == "kmeans" and self.metric not in (None, *_METRICS[:3]):
            raise InputError(
                f"Under --metric {self.metric} a mean is no centre. Add --method kmedoids.",
                f"在 --metric {self.metric} 下，平均值不能作为中心。请加上 --method kmedoids。",
            )

    def command(self, path: str | None) -> str:
        """Write the command, or for a table in memory the call, that repeats a run with these settings."""
        given = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}
        if path is None:
            return f"leiju.cluster(table{''.join(f', {name}={value!r}' for name, value in given.items())})"
        words = ["leiju", "cluster", _quote(f"./{path}" if re.match("-.", path) else path)]
        for name, value in given.items():
            flag, text = "-k" if name == "k" else f"--{name.replace('_', '-')}", str(value)
            words.append(flag if value is True else f"{flag}{'=' if text.startswith('-') else ' '}{_quote(text)}")
        return " ".join(words)


def _as_typed(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={weight}" for name, weight in value.items())
    return ",".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)


def _quote(word: str) -> str:
    """Chinese needs no quotes, and Windows would not understand them."""
    return word if re.fullmatch(r"[\w,./=:-]+", word) else shlex.quote(word)
