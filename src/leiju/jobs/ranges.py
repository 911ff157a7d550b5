"""The check of a numeric option."""

from numbers import Integral, Real

from leiju.jobs.settings import flag
from leiju.notes import InputError


def check_number(name: str, value: object, low: float, high: float, whole: bool = False) -> None:
    """Refuse a value that is given and is not a number from `low` to `high`."""
    if value is not None and not (isinstance(value, Integral if whole else Real) and low <= value <= high):  # type: ignore[operator]
        raise InputError(
            f"{flag(name)} must be a {'whole ' * whole}number from {low:,} to {high:,}.",
            f"{flag(name)} 必须是 {low:,} 到 {high:,} 之间的{'整' * whole}数。",
        )
