"""Name groups of texts by the phrases that set each apart from its siblings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leiju.describe.topics.headings import heading
from leiju.describe.topics.phrases import Numbers, Phrases
from leiju.features.text.lexicon import IS_HAN

_KEYWORDS, _CANDIDATES = 10, 60
_WORTH_ADDING = (0, 0.05, 0.15)  # By its place in the name, a phrase's least share of the first one's score.
_ACCORD = 0.33
_COMPLETING = 0.05  # Of the texts that hold the word.
_WIDEST = 48  # In bytes, which is 16 Chinese characters.


class Wording(NamedTuple):
    """A group's name and keywords. `marks` gives each phrase's weight as a sign of the group."""

    name: str
    keywords: list[str]
    named: list[int]
    marks: NDArray[np.float64]


def name_groups(
    phrases: Phrases, groups: Sequence[Numbers], weights: NDArray[np.float64], taken: Sequence[int] = ()
) -> list[Wording]:
    """Describe each group against the rest together. No name opens with a phrase that is `taken` or opens another."""
    tallies = [weights[group] @ phrases.holders[group] for group in groups]
    sizes, everywhere = [weights[group].sum() for group in groups], np.sum(tallies, axis=0)
    wordings, opening = [], list(taken)
    for group, tally, size in zip(groups, tallies, sizes, strict=True):
        inside, outside = tally / size, (everywhere - tally + 0.5) / (sum(sizes) - size + 1)
        # The share of the group that a phrase speaks for, times its log odds: its term of the KL divergence.
        marks = inside * np.log(np.maximum(inside / outside, 1)).clip(max=3.5) if len(groups) > 1 else inside
        among = np.zeros(len(weights), bool)
        among[group] = True
        accord = _accord(phrases, tally)
        scores = np.maximum(marks, 1e-6 * inside) * phrases.fluency * (accord / _ACCORD).clip(max=1)
        named = _choose_phrases(phrases, scores, group, among, opening)
        opening += named[:1]
        telling = (accord >= _ACCORD) & (inside > 2 * outside)
        telling[list(taken)] = False
        for place, phrase in enumerate(named):
            named[place] = _completed(phrases, phrase, tally, telling, named)
        single = np.where(phrases.is_word, marks * phrases.fluency, 0)
        keywords = [phrases.spell(phrase, among) for phrase in _leading(single, _KEYWORDS + 3)]
        keywords = sorted(keywords, key=lambda word: len(word) == 1)[:_KEYWORDS]
        wordings.append(Wording(heading(phrases, named, tally, among, keywords), keywords, named, single))
    return wordings


def _accord(phrases: Phrases, tally: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give each statement's share of all that a group says of its subject: 量大 is no name where as many say 量少."""
    statements, subjects = phrases.verdicts & ~phrases.is_word, phrases.members[:, 0]
    said = np.bincount(subjects, tally * statements)[subjects]
    return np.where(statements, tally / said.clip(1e-9), 1)


def _completed(
    phrases: Phrases, phrase: int, tally: NDArray[np.float64], telling: NDArray[np.bool_], others: Sequence[int]
) -> int:
    """Make a remark of a bare word, if the group has a usual one."""
    if not phrases.is_word[phrase]:
        return phrase
    sense, (firsts, seconds, _) = phrases.members[phrase, 0], phrases.members.T
    if phrases.verdicts[phrase]:  # 慢 becomes 送餐太慢.
        usual = (seconds == sense) * phrases.verdicts * (phrases.fluency > 2) * tally
    elif phrases.counted[phrase] or sense % 2:  # 小时 becomes 两个小时才送到, and 不知道 becomes 不知道效果.
        usual = (firsts == sense) * ~phrases.is_word * tally
    else:  # 电话 becomes 电话打不通; with more reason, 筷子 becomes 没有筷子 and 订单 取消订单.
        usual = ((firsts == sense) * phrases.verdicts + (firsts == sense | 1) * phrases.is_word * 0.4) * tally
        usual += ((firsts == sense) | (seconds == sense)) * ~phrases.is_word * ~phrases.verdicts * 0.3 * tally
    for fuller in _leading(usual * telling * (phrases.fluency > 0.5), 3):
        repeats = any(_overlap(phrases, fuller, other) for other in others if other != phrase)
        if usual[fuller] >= max(_COMPLETING * tally[phrase], 3) and not repeats:
            return fuller
    return phrase


def _leading(scores: NDArray[np.float64], most: int) -> list[int]:
    positive = np.flatnonzero(scores > 0)
    return positive[np.argsort(-scores[positive], kind="stable")[:most]].tolist()


def _choose_phrases(
    phrases: Phrases, scores: NDArray[np.float64], group: Numbers, among: NDArray[np.bool_], taken: Sequence[int]
) -> list[int]:
    """Take the best phrase, then those that say something else, and most of all about the texts not yet covered."""
    candidates = [phrase for phrase in _leading(scores, _CANDIDATES) if phrase not in taken]
    if not candidates:
        return []
    holders = phrases.holders[group][:, candidates].toarray()
    worth, uncovered, width = scores[candidates], np.ones(len(group)), 0
    chosen: list[int] = []
    while len(chosen) < len(_WORTH_ADDING):
        fresh = worth * (0.4 + 0.6 * (uncovered @ holders) / holders.sum(axis=0))
        best = int(fresh.argmax())
        width += len(phrases.spell(candidates[best], among).encode())
        if chosen and (fresh[best] < _WORTH_ADDING[len(chosen)] * scores[chosen[0]] or width > _WIDEST):
            break
        chosen.append(candidates[best])
        uncovered *= 1 - holders[:, best]
        worth = worth * [not _overlap(phrases, chosen[-1], other) for other in candidates]
        if phrases.verdicts[chosen[-1]]:  # A second verdict without its subject would seem to be about the same.
            worth = worth * ~(phrases.verdicts & phrases.is_word)[candidates]
    return chosen


def _overlap(phrases: Phrases, first: int, second: int) -> bool:
    """Tell whether two phrases repeat a word, or in Chinese a character."""

    def pieces(phrase: int) -> set[str]:
        stems = [stem for stem, _ in phrases.senses_of(phrase)]
        return {piece for stem in stems for piece in (stem if IS_HAN(stem) else [stem[:5]])} - set("不很太")

    return first == second or bool(pieces(first) & pieces(second))
