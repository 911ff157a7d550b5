import csv
import re
import sys
from functools import cache
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from comments import FILES, comments
from opencc import OpenCC
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import leiju
from leiju.cli import main
from leiju.files.archive import write_archive
from leiju.notes import InputError

TEXTS, KINDS = comments("en")


@cache
def fitted(lang, **options):
    return leiju.cluster_text(FILES[lang], **options)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def vectors_of(kinds):
    codes = np.unique(kinds, return_inverse=True)[1]
    return 3 + np.eye(8)[codes] + np.random.default_rng(0).normal(0, 0.05, (len(codes), 8))


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("method", ["auto", "lda"])
def test_the_kinds_of_comment_are_found_without_k(lang, method):
    result = fitted(lang, method=method)
    assert (result.k, result.verdict, result.summary["lang"]) == (5, "clear", lang)
    assert adjusted_rand_score(comments(lang)[1], result.labels[~result.empty]) > 0.95
    assert result.empty.sum() == 7 and (result.labels[result.empty] == -1).all()
    sizes = [cluster["size"] for cluster in result.summary["clusters"]]
    assert sizes == sorted(sizes, reverse=True) == np.bincount(result.labels[result.labels >= 0]).tolist()
    assert all(len(cluster["quotes"]) == 3 for cluster in result.summary["clusters"])


def test_names_say_what_is_wrong():
    assert "送餐" in fitted("zh").names[0] and "不新鲜" in fitted("zh").names[2]
    assert "late" in fitted("en").names[0] and "not fresh" in fitted("en").names[2]


def test_a_chinese_name_says_what_a_group_agrees_on_or_else_what_it_is_about():
    def texts(*remarks):
        return ["，".join(chosen) for chosen in permutations(remarks, 2)]

    agreed = texts("送餐太慢", "送餐很慢", "送餐非常慢", "态度很差", "态度太差")
    divided = [f"味道{taste}，价格{price}" for taste in ("不错", "很好", "一般", "很差") for price in ("便宜", "太贵")]
    names = leiju.cluster_text(agreed + divided, k=2).names
    assert re.fullmatch("送餐.慢，态度.差", names[0]) and set(names[1].split("和")) == {"味道", "价格"}


def test_the_breakdown_gives_each_levels_share_of_a_topic():
    result, rows = fitted("en"), rows_of(FILES["en"])
    tables = {t["column"]: {m["level"]: m["values"] for m in t["measures"]} for t in result.summary["breakdown"]}
    assert list(tables["stars"]) == list("12345") and tables["date"]["2026-06"][4] > 0.8
    north = np.array([row["branch"] == "North" for row in rows])
    assert tables["branch"]["North"] == pytest.approx([north[result.labels == i].mean() for i in range(5)])


def test_row_order_and_script_change_nothing():
    texts = comments("zh")[0]
    order, plain = np.random.default_rng(0).permutation(len(texts)), leiju.cluster_text(texts, k=4)
    shuffled = leiju.cluster_text([texts[i] for i in order], k=4)
    assert shuffled.names == plain.names and (shuffled.labels == plain.labels[order]).all()
    traditional = leiju.cluster_text(list(map(OpenCC("s2t").convert, texts)), k=4)
    assert (traditional.labels == plain.labels).all() and any("雞肉" in name for name in traditional.names)


def test_each_language_of_a_mix_gets_its_own_topics():
    texts, kinds = comments("zh")
    result = leiju.cluster_text(TEXTS + texts)
    assert adjusted_rand_score(KINDS + [kind.upper() for kind in kinds], result.labels) > 0.95
    assert "--embed" in result.summary["headline"][-1]


def test_a_pasted_phrase_counts_in_full_but_takes_no_topic():
    result = leiju.cluster_text(TEXTS + ["The delivery was late"] * 5000, k=5)
    assert adjusted_rand_score(KINDS, result.labels[: len(TEXTS)]) > 0.95
    assert result.summary["clusters"][0]["size"] > 5100


def test_what_fits_nowhere_is_miscellaneous_and_not_empty(tmp_path):
    leiju.cluster_text([*TEXTS, "Zebras yawn", None], k=5).save(tmp_path)
    stray, empty = rows_of(tmp_path / "labels.csv")[-2:]
    assert [(row["cluster"], row["cluster_name"]) for row in (stray, empty)] == [("-1", "miscellaneous"), ("-1", "")]


def test_the_tree_nests_and_the_labels_file_has_each_path(tmp_path):
    result = fitted("en", tree=True)
    assert (result.labels == fitted("en").labels).all()
    result.save(tmp_path)
    for row, path in zip(rows_of(tmp_path / "labels.csv"), result.paths, strict=True):
        assert row["path"] == " > ".join(path) and row["path"].startswith(row["cluster_name"])
    split = [cluster for cluster in result.summary["clusters"] if cluster["children"]]
    assert split and result.page().count("<details") == 5 + sum(len(cluster["children"]) for cluster in split)
    for cluster in split:
        assert len({child["name"] for child in cluster["children"]}) == len(cluster["children"]) > 1
        for child in cluster["children"]:
            assert result.labels[result.topics == child["cluster"]].tolist() == [cluster["cluster"]] * child["size"]


@pytest.mark.parametrize("method", ["auto", "lda"])
def test_a_saved_model_gives_its_own_texts_their_labels_together_or_alone(tmp_path, method):
    result = fitted("zh", tree=True, method=method)
    result.save(tmp_path)
    model = leiju.load(tmp_path)
    again = model.assign(FILES["zh"])
    assert (again.topics == result.topics).all() and again.names == result.names and again.summary["drift"] == []
    assert model.assign([rows_of(FILES["zh"])[0]["评论"]]).topics.tolist() == [result.topics[0]]


def test_new_texts_are_filed_and_drift_is_reported():
    filed = fitted("en", tree=True).model.assign(["My refund never came", "so late!", *["Zebras yawn"] * 60])
    assert filed.labels[:3].tolist() == [4, 0, -1] and filed.summary["drift"]
    assert "(before: " in filed.page()


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved["vocabulary"].pop(),
        lambda saved: saved["root"]["children"][0].update(column=99),
        lambda saved: saved["root"]["sorter"].update(priors=np.zeros(2)),
        lambda saved: saved["root"].update(sorter=None),
        lambda saved: saved.update(basis="vectors"),
        lambda saved: saved.update(rows=1),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage):
    saved = fitted("en").model.contents()
    saved["vocabulary"] = list(saved["vocabulary"])
    damage(saved)
    write_archive(tmp_path / "m.leiju", "text", saved)
    with pytest.raises(InputError, match="damaged"):
        leiju.load(tmp_path / "m.leiju")


def test_the_callers_vectors_decide_the_groups(tmp_path):
    lengths = [len(text) % 3 for text in TEXTS]
    np.save(tmp_path / "v.npy", vectors_of(lengths))
    result = leiju.cluster_text(TEXTS, vectors=tmp_path / "v.npy", k=3)
    assert adjusted_rand_score(lengths, result.labels) == 1
    result.save(tmp_path / "out")
    model = leiju.load(tmp_path / "out")
    assert (model.assign(TEXTS, vectors=vectors_of(lengths) * 1e200).labels == result.labels).all()
    for vectors, cause in (
        (None, "fitted with --vectors"),
        (np.ones((3, 8)), "each of the 443"),
        (np.ones((443, 2)), "have 8"),
    ):
        with pytest.raises(InputError, match=cause):
            model.assign(TEXTS, vectors=vectors)


def test_a_vector_far_from_every_topic_is_miscellaneous():
    model = leiju.cluster_text(TEXTS, vectors=vectors_of(KINDS), k=5).model
    stray = 3 + np.array([[0.5, 0, 0, 0, 0, 0, 0, 2], [0.9, 0.1, 0, 0, 0, 0, 0, 0.2]])
    assert (model.assign(["one", "two"], vectors=stray).labels < 0).tolist() == [True, False]


def test_word_vectors_join_texts_that_share_no_word(tmp_path):
    path = tmp_path / "words.vec"
    path.write_text(
        "7 3\ncat 1 0 .1\ndog 1 .1 0\n猫 1 0 0\ncar 0 1 0\nbus .1 1 0\nvan 0 1 .1\nPuppy 1 .1 .1\n", "utf-8"
    )
    result = leiju.cluster_text(["a cat", "the dog", "猫", "a car", "my bus", "quux"], word_vectors=path, k=2)
    assert result.labels.tolist() == [0, 0, 0, 1, 1, -1]
    result.save(tmp_path / "out")
    assert leiju.load(tmp_path / "out").assign(["van", "puppy"]).labels.tolist() == [1, 0]
    path.write_text("cat 1 0\ndog 1\n")
    with pytest.raises(InputError, match="equally many numbers"):
        leiju.cluster_text(["cat", "dog", "car"], word_vectors=path)


def test_a_multilingual_model_joins_the_languages_and_is_loaded_only_when_named(tmp_path, monkeypatch):
    texts, kinds = comments("zh")
    known, loaded = dict(zip(TEXTS + texts, vectors_of(KINDS + kinds), strict=True)), []
    encoder = SimpleNamespace(encode=lambda texts, **_: np.array([known[text] for text in texts]))
    package = SimpleNamespace(SentenceTransformer=lambda name: loaded.append(name) or encoder)
    monkeypatch.setitem(sys.modules, "sentence_transformers", package)
    result = leiju.cluster_text(TEXTS + texts, embed="small")
    assert adjusted_rand_score(KINDS + kinds, result.labels) == 1
    result.save(tmp_path)
    with pytest.raises(InputError, match="fitted with --embed small"):
        leiju.load(tmp_path).assign(texts)
    assert loaded == ["small"]
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(InputError, match=r"leiju\[embed\]"):
        leiju.cluster_text(texts, embed="small")


def test_the_files_are_the_same_at_any_thread_count(tmp_path, monkeypatch):
    saved = []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        saved.append(
            [path.read_bytes() for path in leiju.cluster_text(FILES["zh"], tree=True).save(tmp_path / threads)]
        )
    assert saved[0] == saved[1]


def test_users_text_stays_text(tmp_path):
    texts = [f"=1+1 <img src onerror={word}> {{{{7*7}}}} {word}" for word in ("late", "late bus", "hot", "hot tea")]
    leiju.cluster_text({"<b>c</b>": ["<i>", "<u>"] * 2, "text": texts}, k=2).save(tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;img" in page and not any(tag in page for tag in ("<img", "<b>c", "<u>", "<script"))
    assert rows_of(tmp_path / "labels.csv")[0]["text"] == f"'{texts[0]}"


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        (["same"] * 50, {}, "at least 3 different texts"),
        (["", None, "...", "12", "😀"], {}, "No text has any words"),
        (["cat", "dog", "fish"], {}, "share a word"),
        (["red apple", "green apple", "red car"], {"k": 4}, "only 3"),
        (["late", "late!", "late!!"], {}, "too much alike"),
        (TEXTS, {"k": 1}, "from 2 to 200"),
        (TEXTS, {"depth": 9}, "from 2 to 4"),
        (TEXTS, {"method": "lda", "embed": "x"}, "together"),
        (TEXTS, {"method": "ward"}, "auto, lda"),
    ],
)
def test_what_cannot_be_grouped_is_refused_with_its_cause(texts, options, cause):
    with pytest.raises(InputError, match=cause):
        leiju.cluster_text(texts, **options)


def test_three_texts_can_fill_three_topics():
    assert sorted(leiju.cluster_text(["red apple", "green apple", "red car"], k=3).labels) == [0, 1, 2]


def test_the_commands_group_a_folder_and_file_new_lines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number, (text, kind) in enumerate(zip(TEXTS, KINDS, strict=True)):
        (tmp_path / "notes" / kind).mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / kind / f"{number}.txt").write_text(text)
    assert main(["text", "notes", "-k", "5", "--tree", "--lang", "zh"]) == 0
    assert "443 条文本分为 5 个主题" in capsys.readouterr().out
    rows = rows_of(tmp_path / "notes_topics" / "labels.csv")
    assert adjusted_rand_score([row["folder"] for row in rows], [row["cluster"] for row in rows]) > 0.95
    (tmp_path / "new.txt").write_text("charged twice\n\nlate driver\n")
    assert main(["assign", "notes_topics", "new.txt"]) == 0
    assert [row["cluster"] for row in rows_of(tmp_path / "new_assigned" / "labels.csv")] == ["4", "-1", "0"]
    assert not (tmp_path / "new_assigned" / "model.leiju").exists()


def test_real_headlines_find_their_sections_in_balanced_branches(shared):
    lines = (shared / "text" / "thucnews_dev.txt").read_text("utf-8").splitlines()[::2]
    texts, sections = zip(*(line.split("\t") for line in lines), strict=True)
    result = leiju.cluster_text(texts)
    assert normalized_mutual_info_score(sections, result.labels) > 0.5
    assert result.summary["clusters"][0]["share"] < 0.35


def test_lda_finds_real_sections_and_food_reviews_are_told_from_news(shared):
    lines = (shared / "text" / "thucnews_dev.txt").read_text("utf-8").splitlines()
    (texts, sections), later = zip(*(line.split("\t") for line in lines[::3]), strict=True), lines[1::12]
    assert normalized_mutual_info_score(sections, leiju.cluster_text(texts, k=10, method="lda").labels) > 0.45
    model = leiju.cluster_text(texts, k=10).model
    news = model.assign([line[:-2] for line in later])
    food = model.assign([row["review"] for row in rows_of(shared / "text" / "waimai_10k.csv")[::20]])
    assert news.summary["miscellaneous"]["share"] < 0.05 and news.summary["drift"] == []
    assert food.summary["miscellaneous"]["share"] > 0.15 and len(food.summary["drift"]) == 2
