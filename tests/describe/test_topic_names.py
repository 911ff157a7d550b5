import numpy as np

from leiju.describe.topics.names import name_groups
from leiju.describe.topics.phrases import Phrases
from leiju.describe.topics.quotes import excerpt, typical_texts
from leiju.features.text.words import cut_words


def described(*groups):
    texts = [text for group in groups for text in group]
    members = np.split(np.arange(len(texts)), np.cumsum([len(group) for group in groups])[:-1])
    phrases = Phrases(cut_words(texts))
    return phrases, members, name_groups(phrases, members, np.ones(len(texts)))


def names(*groups):
    return [wording.name for wording in described(*groups)[2]]


def test_a_denied_word_is_not_the_word():
    *_, (bad, good) = described(["真的是不好吃", "都不好吃的", "不太好吃"], ["是好吃的", "都很好吃", "好吃"])
    assert (bad.name, bad.keywords, good.name, good.keywords) == ("不好吃", ["不好吃"], "好吃", ["好吃"])
    assert names(["It is not fresh", "not fresh at all"], ["so fresh", "it was fresh"]) == ["not fresh", "fresh"]


def test_words_of_degree_do_not_part_a_statement_and_its_commonest_form_is_shown():
    slow = ["送餐太慢了", "送餐非常慢", "送餐太慢", "送餐实在很慢"]
    assert names(slow, ["味道不错", "味道很不错", "味道不错啊"]) == ["送餐太慢", "味道不错"]


def test_a_word_that_siblings_share_names_neither():
    assert names(["football coach", "coach, football"], ["football stadium", "stadium, football"]) == [
        "coach",
        "stadium",
    ]


def test_a_name_keeps_the_writers_script_and_capitals():
    found = names(["服務很差", "服務很差啊"], ["for Tony Blair", "against Tony Blair"])
    assert found == ["服務很差", "Tony Blair"]


def test_a_unit_keeps_its_number():
    assert names(["两个小时啊", "两个小时吧", "三个小时"], ["包装", "包装啊"])[0] == "两个小时"


def test_a_group_that_disagrees_is_named_by_its_subject_and_takes_no_side():
    assert names(["味道不错"] * 5 + ["味道一般"] * 4, ["包装"] * 9)[0] == "味道"


def test_quotes_are_typical_and_unlike_each_other():
    late = ["late driver", "late driver!", "late delivery, lost parcel", "zebra", "driver lost, late"]
    phrases, members, wordings = described(late, ["fresh noodles", "fresh soup"])
    quoted = set(typical_texts(phrases, members[0], wordings[0]))
    assert len(quoted) == 3 and 3 not in quoted and not {0, 1} <= quoted


def test_a_long_text_is_quoted_from_its_title_or_its_most_telling_sentence():
    padding = "Nothing much happens in this sentence. " * 10
    assert excerpt(f"The title\n{padding}The refund came.", ["refund"]).startswith("The title / Nothing")
    assert excerpt(f"{padding}The refund came.", ["refund"]) == "…The refund came."
    assert len(excerpt(padding)) <= 241
