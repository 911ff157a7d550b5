from string import Formatter

from leiju.report.automatic import METHOD_NAMES, WORDS
from leiju.selection.proposals import METHODS
from leiju.selection.reasons import SENTENCES


def figures(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_reason_and_method_is_worded_in_both_languages_from_its_own_figures():
    assert set(METHOD_NAMES) == set(METHODS)
    for code, sentence in SENTENCES.items():
        assert figures(WORDS[code].en) == figures(WORDS[code].zh) <= figures(sentence), code
