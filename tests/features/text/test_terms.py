from collections import Counter

import numpy as np
import pytest

from leiju.features.text.cleaning import clean, distinct_texts
from leiju.features.text.terms import Weighting, count_terms
from leiju.features.text.words import cut_words


def terms_of(text):
    counts, vocabulary = count_terms(cut_words([text, text]))
    return Counter(dict(zip(vocabulary, counts.matrix.toarray()[0].tolist(), strict=True)))


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("厂家&lsquo;免费&rsquo;装&amp;hellip;", "厂家‘免费’装…"),
        ("Iraq #39;s  quot;army quot;", 'Iraq\'s "army"'),
        ('&lt;b&gt;Oil&lt;/b&gt; <a href="x">up</a><br/>again', "Oil up\nagain"),
        ("<!DOCTYPE html><script>if (a < b) go()</script><p>Text</p>", "Text"),
        ("看https://example.org/a?b=1很好 me@example.org", "看 很好"),
        ("first\\nsecond\r\n\r\n  third\u200b", "first\nsecond\nthird"),
        ("\x1b[32mgreen\x1b[0m", "green"),
        ("3 < 4 and 5 > 2, AT&T", "3 < 4 and 5 > 2, AT&T"),
    ],
)
def test_cleaning_leaves_the_prose(typed, read):
    assert clean(typed) == read


def test_texts_that_say_the_same_are_folded_and_wordless_ones_left_out():
    distinct = distinct_texts(["服務很好", "", "ＧＯＯＤ  food", "服务很好", "good food", "!!! 123", "N/A", "服务很好"])
    assert distinct.of_row.tolist() == [1, -1, 0, 1, 0, -1, -1, 1]
    assert distinct.copies.tolist() == [2, 3]


def test_every_character_and_pair_is_counted_across_words_but_not_across_clauses():
    text = "送餐速度太慢，送餐员态度不好 再也不点"
    clauses = text.replace("，", " ").split()
    expected = Counter(f"c{letter}" for clause in clauses for letter in clause)
    expected += Counter(f"b{clause[i : i + 2]}" for clause in clauses for i in range(len(clause) - 1))
    assert {term: n for term, n in terms_of(text).items() if term[0] in "cb"} == expected


def test_traditional_and_simplified_have_the_same_terms():
    assert terms_of("這個飯店的服務態度很差") == terms_of("这个饭店的服务态度很差")


def test_english_is_stemmed_without_its_fillers_or_dateline():
    terms = terms_of("NEW YORK (Reuters) - The café's prices were rising on Monday")
    assert {term for term in terms if term[0] == "s"} == {"scafé", "sprice", "srise"}


@pytest.mark.parametrize(
    ("text", "denied"),
    [("不好吃", ["好吃"]), ("不是很好吃", ["好吃"]), ("不，好吃", []), ("wasn't very fresh fish", ["fresh"])],
)
def test_a_negation_reaches_over_words_of_degree_only(text, denied):
    assert [term[1:] for term in terms_of(text) if term[0] == "!"] == denied


def test_a_text_has_the_same_weights_alone_as_in_its_corpus():
    texts = ["red apple pie", "green apple zebra", "red car", "green car pie"]
    counts, vocabulary = count_terms(cut_words(texts))
    weighting = Weighting.fit(counts)
    together, alone = weighting.apply(counts), weighting.apply(count_terms(cut_words(texts[1:2]), vocabulary)[0])
    np.testing.assert_allclose(alone.toarray()[0], together.toarray()[1], rtol=1e-6)
    assert 0 < np.linalg.norm(alone.toarray()) < 0.9  # The rest of its length is the zebra's.
