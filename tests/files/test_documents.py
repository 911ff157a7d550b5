import gzip

import pytest
import xlsxwriter

from leiju.files import documents
from leiju.files.documents import read_texts
from leiju.files.options import FileOptions
from leiju.notes import InputError

TEXTS = ["送餐太慢了，等了很久", "", "good, but cold, and late", '他说"好吃"', "味道不错,就是有点贵"]


def read(path, column=None, lines=False, **options):
    return read_texts(path, FileOptions(**options), column, lines)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_line_is_a_text_and_an_empty_one_keeps_its_place(tmp_path, encoding, end):
    (path := tmp_path / "a.txt").write_bytes((end.join(TEXTS) + end).encode(encoding))
    assert read(path).cells == TEXTS


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'remark\n"one, two"\nthree, four\n"five\nsix"\n', ["one, two", "three, four", "five\nsix"]),
        ("a.txt", '"x"\n"one two"\n"three"\n', ["one two", "three"]),
        ("a.txt", "评论\n很好\n很差\n", ["很好", "很差"]),
        ("a.txt", "late, cold\nfresh, hot\ndry, salty\n", ["late, cold", "fresh, hot", "dry, salty"]),
        ("a.txt", "股市大涨\t2\n球队夺冠\t7\n房价下跌\t1\n", ["股市大涨", "球队夺冠", "房价下跌"]),
        ("a.txt", "id,text\n1,late again\n2,very good\n", ["late again", "very good"]),
        ("a.jsonl", '{"id": 1, "body": "late again"}\n{"id": 2, "body": "good"}\n', ["late again", "good"]),
        (
            "a.csv",
            "link,code,says\nhttps://example.org/long/path/one,9f8e7d6c5b4a-ab12,late\n"
            "https://example.org/long/path/two,1a2b3c4d5e6f-cd34,good\n",
            ["late", "good"],
        ),
    ],
)
def test_the_texts_are_found_in_any_layout(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content, "utf-8")
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(content.encode()))
    assert read(tmp_path / name).cells == read(tmp_path / f"{name}.gz").cells == expected


def test_options_override_the_layout(tmp_path):
    (path := tmp_path / "a.csv").write_text("title,body\nOil,prices rose\nCup,final won\n")
    assert read(path, "title,body").cells == ["Oil\nprices rose", "Cup\nfinal won"]
    assert read(path, lines=True).cells == ["title,body", "Oil,prices rose", "Cup,final won"]
    assert read(path, lines=True, header="1").cells == ["Oil,prices rose", "Cup,final won"]
    with pytest.raises(InputError, match='Did you mean "title"'):
        read(path, "titel")


def test_a_folder_gives_its_documents_but_not_hidden_files_or_earlier_results(tmp_path):
    files = {"b/2.txt": "two", "a/1.md": "one", "a/3.txt": "", ".git/x.txt": "no", "c.pdf": "no"}
    for name, text in (files | {"out/summary.json": '{\n  "leiju": "1"}', "out/report.html": "no"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    found = read(tmp_path)
    assert found.cells == ["one", "", "two"]
    assert [cells.tolist() for cells in found.table.cells] == [["a/1.md", "a/3.txt", "b/2.txt"], ["a", "a", "b"]]
    assert '1 other file (".pdf")' in found.table.notes[-1].en


def test_a_stray_file_that_is_no_text_stays_a_row_without_words(tmp_path):
    for name, data in {"a.txt": b"one", "b.txt": b"two", "c.txt": bytes(99), "scan": b"%PDF-1.4"}.items():
        (tmp_path / name).write_bytes(data)
    found = read(tmp_path)
    assert found.cells == ["one", "two", "", ""] and 'Left 2 files unassigned. "c.txt"' in found.table.notes[1].en


@pytest.mark.parametrize("heading", [[], ["review"], ["评论"]])
def test_a_sheet_of_one_column_loses_no_more_rows_than_a_file_of_lines(tmp_path, heading):
    texts = ["It came late", "", "", "It was cold", "No fork", "Total"]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, heading + texts)
    assert read(tmp_path / "a.xlsx").cells == texts


def test_bad_input_is_refused_with_its_cause(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="no text documents"):
        read(tmp_path)
    (path := tmp_path / "a.txt").write_bytes("太慢了\n".encode("gbk") * 9)
    with pytest.raises(InputError, match=r'"a\.txt" is not readable as utf-8'):
        read(tmp_path, encoding="utf-8")
    with pytest.raises(InputError, match="not a text encoding"):
        read(path, encoding="klingon")
    monkeypatch.setattr(documents, "MAX_CHARACTERS", 10)
    with pytest.raises(InputError, match="more than 10 characters"):
        read(path)
