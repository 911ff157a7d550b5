"""Name each segment by what sets it apart: "high income, low spending"."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from leiju.describe.profiles import Profile, traits
from leiju.notes import Language, Note, shorten

_MARKED = 0.5
_WORDS = {
    "number": (Note("low", "低"), Note("mid", "中等"), Note("high", "高")),
    "date": (Note("early", "较早"), Note("mid", "居中"), Note("recent", "较近")),
    "time": (Note("early", "较早"), Note("mid", "居中"), Note("late", "较晚")),
}


def name_segments(
    profiles: Sequence[Profile], shares: NDArray[np.float64], weights: Mapping[str, float], lang: Language
) -> list[str]:
    """Return distinct names made from the columns in `weights`, for segments with the given shares of the rows."""
    if len(shares) == 1:
        return [Note("the main body", "主体").say(lang)]
    # A segment is set against the other rows, or one that is most of the table would be middling in everything.
    used = [replace(p, effects=p.effects / (1 - shares).clip(1e-9)) for p in profiles if p.column.name in weights]
    segments = range(len(used[0].means))
    chosen = [_first_traits(used, weights, segment) for segment in segments]

    def name(segment: int) -> str:
        return ("、" if lang == "zh" else ", ").join(_phrase(trait, segment, lang) for trait in chosen[segment])

    def twins() -> dict[int, list[int]]:
        """Return, for each segment whose words are not its own, the others that have them."""
        alike = defaultdict(list)
        for segment in segments:
            alike[frozenset(_phrase(trait, segment, lang) for trait in chosen[segment])].append(segment)
        return {
            one: [other for other in group if other != one] for group in alike.values() if group[1:] for one in group
        }

    # Segments that would share a name add what parts them, in words if words differ and else in figures.
    figures = {}
    for segment, others in twins().items():
        parting = max(
            traits(used, segment),
            key=lambda trait: weights[trait.column.name] * abs(trait.effects[others] - trait.effects[segment]).min(),
        )
        figures[segment] = parting
        if all(trait.column is not parting.column for trait in chosen[segment]):
            chosen[segment].append(parting)
    names = [name(segment) for segment in segments]
    still = twins()
    for segment, parting in figures.items():
        if segment in still:
            names[segment] += f" ({_label(parting)} ≈ {parting.show(parting.means[segment])})"
    return _numbered(names)


def name_places(latitudes: NDArray[np.float64], longitudes: NDArray[np.float64], lang: Language) -> list[str]:
    """Name segments on the globe by their centres, with as many decimals as it takes to tell them apart."""
    for digits in range(1, 5):
        places = [
            f"{abs(north):.{digits}f}°{'NS'[north < 0]} {abs(east):.{digits}f}°{'EW'[east < 0]}"
            for north, east in zip(latitudes.tolist(), longitudes.tolist(), strict=True)
        ]
        if len(set(places)) == len(places):
            break
    return _numbered([Note(f"around {place}", f"{place} 附近").say(lang) for place in places])


def _numbered(names: list[str]) -> list[str]:
    uses = Counter(names)
    return [text if uses[text] == 1 else f"{text} #{segment}" for segment, text in enumerate(names)]


def _first_traits(profiles: Sequence[Profile], weights: Mapping[str, float], segment: int) -> list[Profile]:
    """Return the two most marked traits or, for a middling segment, the two columns that part the others most."""

    def strength(trait: Profile) -> float:
        return weights[trait.column.name] * abs(trait.effects[segment])

    def reach(trait: Profile) -> float:
        return round(weights[trait.column.name] * trait.effects.std(), 6)

    own = traits(profiles, segment)
    fitting = [trait for trait in own if trait.level is None or trait.means[segment] >= 0.5] or own
    marked = sorted((t for t in fitting if abs(t.effects[segment]) >= _MARKED), key=lambda t: -round(strength(t), 6))
    marked = [trait for trait in marked if strength(trait) >= strength(marked[0]) / 3]
    picked = (marked or sorted(fitting, key=reach, reverse=True))[:2]
    return sorted(picked, key=lambda trait: list(weights).index(trait.column.name))


def _label(trait: Profile) -> str:
    return shorten(trait.column.name.replace("_", " "), 48)


def _phrase(trait: Profile, segment: int, lang: Language) -> str:
    label, effect = _label(trait), trait.effects[segment]
    if trait.level is not None:
        return f"{label}{'：' if lang == 'zh' else ': '}{shorten(trait.level)}"
    word = _WORDS[trait.column.kind][0 if effect <= -_MARKED else 2 if effect >= _MARKED else 1]
    return f"{label}{' ' * label[-1:].isascii()}{word.zh}" if lang == "zh" else f"{word.en} {label}"
