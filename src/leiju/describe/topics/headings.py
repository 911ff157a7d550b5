"""Join the phrases that mark a group into a heading that reads as one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leiju.describe.topics.phrases import Phrases
from leiju.features.text.lexicon import IS_HAN, leaning

_DISSENT = 0.4  # Of those who agree.
_ASIDE = 0.5  # Of the texts that hold the commonest subject.


def heading(
    phrases: Phrases, named: Sequence[int], tally: NDArray[np.float64], among: NDArray[np.bool_], keywords: list[str]
) -> str:
    """Say what a group says, if it agrees: 速度快，服务很好. If not, say what it is about: 味道、分量和包装.

    Only in Chinese is a remark told from a subject, so other phrases are simply listed.
    """
    spelt = [phrases.spell(phrase, among, counted=True) for phrase in named]
    if not any(IS_HAN(text[0]) or IS_HAN(text[-1]) for text in spelt):
        return ", ".join(spelt)
    divided = _is_disputed(phrases, named[0], tally)
    subjects, remarks = dict[int, str](), dict[int, str]()
    for phrase, text in zip(named, spelt, strict=True):
        if _is_disputed(phrases, phrase, tally) or (divided and _is_statement(phrases, phrase)):
            subjects[phrase] = _subject(phrases, phrase, among, keywords)
        else:
            (remarks if _is_remark(phrases, phrase) else subjects)[phrase] = text
    about, said = list(dict.fromkeys(subjects.values())), "，".join(remarks.values())
    if not subjects or (named[0] in remarks and len(remarks) > 1):
        return said
    if not remarks or divided:
        return _listed(about)
    if named[0] in remarks and tally[named[0]] >= _ASIDE * tally[list(subjects)].max():
        return f"{said}（{'、'.join(about)}等）"
    return f"{_listed(about)}，{said}"


def _listed(subjects: list[str]) -> str:
    *others, last = subjects
    return f"{'、'.join(others)}和{last}" if others else last


def _is_statement(phrases: Phrases, phrase: int) -> bool:
    return bool(phrases.verdicts[phrase] and not phrases.is_word[phrase])


def _is_remark(phrases: Phrases, phrase: int) -> bool:
    """难吃, 态度很差, 没有筷子 and 两个小时才送到 each say something; 筷子 does not."""
    denied = any(denied for _, denied in phrases.senses_of(phrase))
    return bool(phrases.verdicts[phrase] or denied or (phrases.counted[phrase] and not phrases.is_word[phrase]))


def _is_disputed(phrases: Phrases, phrase: int, tally: NDArray[np.float64]) -> bool:
    """Tell whether a phrase is a statement that many in the group contradict, as 味道一般 does 味道不错."""
    senses = phrases.senses_of(phrase)
    if len(senses) != 2 or not (side := leaning(*senses[1])):
        return False
    firsts, seconds, thirds = phrases.members.T
    said = np.flatnonzero((firsts == firsts[phrase]) & (seconds >= 0) & (thirds < 0) & (tally > 0))
    sides = side * np.array([leaning(*phrases.senses_of(other)[1]) for other in said.tolist()])
    return bool(tally[said[sides < 0]].sum() >= _DISSENT * tally[said[sides > 0]].sum())


def _subject(phrases: Phrases, phrase: int, among: NDArray[np.bool_], keywords: list[str]) -> str:
    """Return what a statement is about. A lone character gives way to a keyword that ends in it: 量 to 分量."""
    first_word = phrases.is_word & (phrases.members[:, 0] == phrases.members[phrase, 0])
    subject = phrases.spell(int(first_word.argmax()), among)
    return next((word for word in keywords if len(subject) == 1 and word.endswith(subject)), subject)
