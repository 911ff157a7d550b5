import csv
import zipfile

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from leiju.files.options import ReadOptions
from leiju.files.output import write_csv, write_folder, write_parquet, write_xlsx
from leiju.files.sources import read_table
from leiju.notes import InputError

FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1+1"]
AS_TYPED = [
    "-5",
    "+3%",
    "-1,234.5",
    "-1e-3",
    "-",
    "00731",
    "NA",
    "110101199003071234",
    'a,"b"\nc',
    " x ",
    "<r>x</r>",
    "http://a.example",
]


def table_of(columns):
    return read_table(columns, ReadOptions())


def test_csv_keeps_cells_as_typed_and_defuses_formulas(tmp_path):
    write_csv(table_of({"=name": FORMULAS + AS_TYPED}), tmp_path / "a")
    assert (tmp_path / "a").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a").open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == [f"'{cell}" for cell in ["=name", *FORMULAS]] + AS_TYPED


@pytest.mark.parametrize("cell", FORMULAS)
def test_one_formula_among_numbers_is_defused(tmp_path, cell):
    write_csv(table_of({"x": ["-1", cell, "2"]}), tmp_path / "a")
    assert (tmp_path / "a").read_text("utf-8-sig").splitlines() == ["x", "-1", f"'{cell}", "2"]


def test_xlsx_holds_numbers_and_text_but_no_formula_or_link(tmp_path):
    cells = FORMULAS + AS_TYPED
    write_xlsx(table_of({"=name": cells}), tmp_path / "a.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "a.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[0] for row in rows] == ["=name", *(-5 if cell == "-5" else cell for cell in cells)]
    sheet = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet
    assert b"hyperlink" not in sheet


def test_parquet_takes_any_column_name_and_keeps_codes_as_text(tmp_path):
    name = 'a"; DROP TABLE labels; --'
    write_parquet(table_of({name: ["007", "12", ""], "n": ["1", "-5", "3"], "x": ["1.5", "", "2"]}), tmp_path / "it's")
    frame = pd.read_parquet(tmp_path / "it's")
    assert frame.astype(object).fillna("gap").to_dict("list") == {
        name: ["007", "12", "gap"],
        "n": [1, -5, 3],
        "x": [1.5, "gap", 2],
    }


def stamp(path):
    path.write_text('{\n  "leiju": "0"}')


def fail(path):
    path.write_text("half")
    raise OSError(28, "No space left on device")


def test_a_failure_leaves_no_new_folder_and_an_old_one_as_it_was(tmp_path):
    folder, broken = tmp_path / "out", {"labels.csv": lambda path: path.write_text("new"), "summary.json": fail}
    with pytest.raises(InputError, match="No space left"):
        write_folder(folder, broken, [])
    assert not folder.exists()
    write_folder(folder, {"labels.csv": lambda path: path.write_text("old"), "summary.json": stamp}, [])
    with pytest.raises(InputError, match="No space left"):
        write_folder(folder, broken, [])
    assert sorted(path.name for path in folder.iterdir()) == ["labels.csv", "summary.json"]
    assert (folder / "labels.csv").read_text() == "old"


def test_neither_the_input_nor_a_file_of_the_users_is_overwritten(tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    with pytest.raises(InputError, match="not from an earlier run"):
        write_folder(tmp_path, {"labels.csv": stamp}, [])
    stamp(tmp_path / "summary.json")
    with pytest.raises(InputError, match="is the input"):
        write_folder(tmp_path, {"labels.csv": stamp}, [tmp_path / ".." / tmp_path.name / "labels.csv"])
    assert (tmp_path / "labels.csv").read_text() == "mine"
