import datetime
import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from tables import as_csv, as_rows, columns_of, saved, shoppers

from leiju.files import sources, table
from leiju.files.options import ReadOptions
from leiju.files.sources import read_table
from leiju.notes import InputError

TABLE, _ = shoppers(30)
ROWS = as_rows(TABLE)
TEXT = as_csv(ROWS)
RECORDS = pd.DataFrame(TABLE).to_dict("records")


def workbook(sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return file.getvalue()


def open_document(rows):
    cells = (
        "".join(f'<table:table-cell office:value-type="string"><text:p>{c}</text:p></table:table-cell>' for c in row)
        for row in rows
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="one">{body}</table:table></office:spreadsheet>',
        )
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def assert_is_the_table(source):
    columns = columns_of(source)
    assert list(columns) == list(TABLE)
    assert [columns["gender"].show(code) for code in columns["gender"].values] == TABLE["gender"]
    for name in ("income", "visits"):
        np.testing.assert_array_equal(columns[name].values, TABLE[name])


FILES = {
    "csv": TEXT,
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "utf-16": as_csv(ROWS, delimiter="\t").encode("utf-16"),
    "windows": TEXT.replace("\n", "\r\n"),
    "old mac": TEXT.replace("\n", "\r"),
    "mixed ends": TEXT.replace("\n", "\r\n", 5).rstrip(),
    "bars": as_csv(ROWS, delimiter="|"),
    "spaces": TEXT.replace(",", "   "),
    "padded": TEXT.replace(",", ", "),
    "quoted": as_csv(ROWS, quoting=1),
    "declared": "sep=;\n" + TEXT.replace(",", ";"),
    "decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "stray commas": TEXT.replace(",", ";").replace(".", ",").replace("\n", ";;,,\n"),
    "gzip": gzip.compress(TEXT.encode()),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json": json.dumps(RECORDS, indent=1),
    "arff": "% note\n@relation r\n"
    + "".join(f"@attribute '{name}' x\n" for name in TABLE)
    + "@data\n"
    + as_csv(ROWS[1:]),
    "xlsx": workbook({"one": [list(TABLE), *zip(*TABLE.values(), strict=True)]}),
    "xlsx of text": workbook({"notes": [["Read me"]], "data": [["Title"], [], *ROWS]}),
    "ods": open_document(ROWS),
    "parquet": pd.DataFrame(TABLE).to_parquet(),
    "npy": npy(np.rec.fromarrays(list(TABLE.values()), names=list(TABLE))),
}


@pytest.mark.parametrize("form", FILES)
def test_every_form_of_a_file_gives_the_same_columns(tmp_path, form):
    assert_is_the_table(saved(tmp_path, FILES[form], "客户 [1]'s.dat"))


@pytest.mark.parametrize(
    "source",
    [
        TABLE,
        RECORDS,
        pd.DataFrame(TABLE),
        pd.DataFrame(TABLE).set_index("id"),
        pl.DataFrame(TABLE),
        pl.LazyFrame(TABLE),
        pa.table(TABLE),
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_table_in_memory_gives_the_same_columns(source):
    assert_is_the_table(source)


def test_standard_input_is_read(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert_is_the_table("-")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["客户", "年龄", "消费金额"]),
        ("big5", ["客戶", "年齡", "消費金額"]),
        ("shift_jis", ["会員ランク", "年齢", "購入金額"]),
        ("cp1252", ["Größe", "année", "€"]),
        ("utf-8", ["a", "b", "¥"]),
        ("utf-16", ["客户", "é", "x"]),
    ],
)
def test_encodings_are_recognised(tmp_path, encoding, words):
    assert list(columns_of(saved(tmp_path, as_csv([words, [1, 2, 4], [5, 3, 9]]).encode(encoding)))) == words


def test_an_encoding_can_be_given(tmp_path):
    path = saved(tmp_path, "나이,소득\n1,5\n7,3\n".encode("cp949"))
    assert list(columns_of(path, encoding="cp949")) == ["나이", "소득"]
    assert "cp949 for Korean" in read_table(path, ReadOptions()).notes[0].en
    with pytest.raises(InputError, match="not utf-8 text"):
        columns_of(path, encoding="utf-8")


def test_separators_and_quotation_marks_inside_cells_stay_there(tmp_path):
    rows = [["tags", "x"], ["a;b", "1"], ["c;d\ne,f", "5"], ['g;"h"', "2"]]
    assert read_table(saved(tmp_path, as_csv(rows)), ReadOptions()).cells[0].tolist() == [row[0] for row in rows[1:]]
    unquoted = saved(tmp_path, 'name\tx\n"Big" Joe\t1\n"Al\t5\nBo\t2\n')
    assert read_table(unquoted, ReadOptions()).cells[0].tolist() == ['"Big" Joe', '"Al', "Bo"]


@pytest.mark.parametrize(
    ("text", "values"), [("1,5\n22\n3,25", [1.5, 22, 3.25]), ("1,500\n22\n3,250", [1500, 22, 3250])]
)
def test_a_single_column_keeps_its_commas(tmp_path, text, values):
    assert columns_of(saved(tmp_path, f"spend\n{text}\n"))["spend"].values.tolist() == values


def test_other_sheets_are_named_and_can_be_chosen(tmp_path):
    path = saved(tmp_path, workbook({"January": ROWS, "February": ROWS[:21]}))
    assert '"February"' in read_table(path, ReadOptions()).notes[0].en
    assert [len(read_table(path, ReadOptions(sheet=sheet)).lines) for sheet in ("february", "2", "1")] == [20, 20, 30]
    with pytest.raises(InputError, match='no sheet "March"'):
        read_table(path, ReadOptions(sheet="March"))


def test_merged_cells_and_dates_of_a_workbook_are_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["region", "day"])
        sheet.merge_range(1, 0, 3, 0, "north")
        sheet.write_column(1, 1, [datetime.date(1970, 1, day) for day in (2, 3, 5)])
    columns = columns_of(tmp_path / "a.xlsx")
    assert (columns["region"].values.tolist(), columns["day"].values.tolist()) == ([0, 0, 0], [1, 2, 4])


def test_frames_keep_long_numbers_gaps_and_dates():
    frame = pd.DataFrame(
        {"key": pd.array([110101199003071234, None], "Int64"), "day": pd.to_datetime(["1970-01-03", None])}
    )
    for source in (frame, pl.from_pandas(frame)):
        assert read_table(source, ReadOptions()).cells[0].tolist() == ["110101199003071234", ""]
        np.testing.assert_array_equal(columns_of(source)["day"].values, [2, np.nan])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"a,b\n", "no data rows"),
        (b",,\n,,\n", "empty"),
        (b'a,b\n1,2\n"3,4,5\n6,7\n', "Line 3 has a quotation mark"),
        (b"%PDF-1.7", "not a table"),
        (b"<html><table>", "not a table"),
        (FILES["xlsx"][:900], "not a readable workbook"),
        (FILES["parquet"][:900], "Parquet file is damaged"),
        (FILES["gzip"][:100], "Cannot read"),
        (b'{"a": 1}\n{"a": ', "JSON cannot be read"),
        (npy(np.array([{}], object)), "npy file cannot be read"),
        (npy(np.zeros((2, 2, 2))), "3-dimensional"),
        ("a,b\n1,2\n".encode("utf-16-le"), "utf-16-le"),
        (b"1," * 3000 + b"1\n", "limit is 2,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_gets_a_message_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(tmp_path, content), ReadOptions())


@pytest.mark.parametrize(
    "content", [TEXT * 20, gzip.compress(TEXT.encode() * 20), workbook({"a": [["x" * 30_000]]})], ids=type
)
def test_the_size_limit_applies_to_what_a_file_unpacks_to(tmp_path, monkeypatch, content):
    for module in (table, sources):
        monkeypatch.setattr(module, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="which is the limit"):
        read_table(saved(tmp_path, content), ReadOptions())


def test_a_far_off_cell_does_not_make_a_sheet_fill_the_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write(1_000_000, 1_500, "stray")
    with pytest.raises(InputError, match="cells, which is the limit"):
        read_table(tmp_path / "a.xlsx", ReadOptions())


@pytest.mark.parametrize(
    ("name", "rows", "width", "numbers"),
    [
        ("messy/gbk_water_moments.csv", 203, 11, 11),
        ("messy/utf16_nhs.csv", 327, 19, 15),
        ("messy/title_rows_cr_gistemp.csv", 133, 19, 19),
        ("messy/semicolon_decimal_comma_airquality.csv", 9357, 15, 13),
        ("messy/supermarket_sales.xlsx", 352, 16, 7),
        ("messy/big5_tainan_attractions.csv", 382, 18, 3),
        ("customers/telco_churn.csv", 7043, 21, 4),
        ("categorical/soybean_small.csv", 47, 36, 35),
    ],
)
def test_real_files_have_their_known_shapes(shared, name, rows, width, numbers):
    columns = list(columns_of(shared / name).values())
    assert (len(columns[0].values), len(columns), sum(c.kind == "number" for c in columns)) == (rows, width, numbers)
