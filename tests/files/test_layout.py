import pytest
from tables import as_csv, saved

from leiju.files.options import ReadOptions
from leiju.files.sources import read_table
from leiju.notes import InputError

NAMES = ["name", "city", "spend", "visits"]
DATA = [[f"P{i}", ["Lyon", "Oslo", "Xi'an"][i % 3], str(100 + 7 * i * i), str(i % 5 + 2)] for i in range(12)]
SPEND, VISITS = (str(sum(int(row[j]) for row in DATA)) for j in (2, 3))


def read(folder, rows, **options):
    table = read_table(saved(folder, as_csv(rows)), ReadOptions(**options))
    return table, [list(row) for row in zip(*table.cells, strict=True)]


def subtotal(label, rows):
    return [label, "", *(str(sum(int(row[j]) for row in rows)) for j in (2, 3))]


SHEETS = {
    "clean": [NAMES, *DATA],
    "title": [["Sales in 2026"], [], NAMES, *DATA],
    "padded title": [["Sales", "", "", ""], ["by customer", "", "", ""], NAMES, *DATA],
    "export details": [["Exported", "2026-01-15"], ["Rows", "12"], [], NAMES, *DATA],
    "details without a gap": [["Exported", "2026-01-15"], NAMES, *DATA],
    "summary above": [["region", "year", "rows", "sum"], ["all", "2026", "12", SPEND], [], NAMES, *DATA],
    "units": [NAMES, ["", "", "EUR", "(per year)"], *DATA],
    "dashes for units": [NAMES, ["", "", "-", "-"], *DATA],
    "second names": [NAMES, ["姓名", "城市", "消费", "到店次数"], *DATA],
    "group names": [["who", "", "what", ""], NAMES, *DATA],
    "repeated group names": [["who", "who", "what", "what"], NAMES, *DATA],
    "empty rows": [[], NAMES, [], *DATA[:5], ["", "", "", ""], [" "], *DATA[5:], [], []],
    "empty columns": [["", *row, ""] for row in [NAMES, *DATA]],
    "total": [NAMES, *DATA, ["Total", "", SPEND, VISITS]],
    "total in Chinese": [NAMES, *DATA, [], ["合 计：", "", SPEND, ""]],
    "total without a label": [NAMES, *DATA, ["", "", SPEND, VISITS]],
    "total on top": [NAMES, ["Total", "", SPEND, VISITS], *DATA],
    "average": [NAMES, *DATA, ["Average", "", "395.2", "3.8"]],
    "subtotals": [
        NAMES,
        *DATA[:6],
        subtotal("小计", DATA[:6]),
        *DATA[6:],
        subtotal("小计", DATA[6:]),
        subtotal("总计", DATA),
    ],
    "footnotes": [NAMES, *DATA, [], ["Source: till records"], ["Figures are provisional"]],
    "joined files": [NAMES, *DATA[:6], NAMES, *DATA[6:]],
    "code fence": [["```csv"], NAMES, *DATA, ["```"]],
}


@pytest.mark.parametrize("sheet", SHEETS)
def test_what_surrounds_the_data_is_set_aside(tmp_path, sheet):
    table, rows = read(tmp_path, SHEETS[sheet])
    assert (table.names, rows) == (NAMES, DATA)


@pytest.mark.parametrize(
    "row",
    [
        ["Total", "Paris", "900", "3"],
        ["P99", "average", "900", "3"],
        ["P99", "", "", ""],
        ["P99", "Oslo", "pending", "pending"],
        ["P99", "Oslo", "NA", "NA"],
        ["", "", "900", "3"],
    ],
)
@pytest.mark.parametrize("position", [0, 6, 12])
def test_odd_data_rows_are_kept(tmp_path, row, position):
    data = [*DATA[:position], row, *DATA[position:]]
    table, rows = read(tmp_path, [NAMES, *data])
    assert (table.names, rows) == (NAMES, data)


@pytest.mark.parametrize(
    "data", [DATA, [row[2:] for row in DATA], [row[2:3] for row in DATA], [[row[1], row[1].upper()] for row in DATA]]
)
def test_a_table_without_a_header_keeps_its_first_row(tmp_path, data):
    table, rows = read(tmp_path, data)
    assert rows == data
    assert table.names[0] == "column_1"


@pytest.mark.parametrize(
    "names", [["name", "city", "2025", "2026"], ["名", "城", "1月", "2月"], ["name", "city", "2026-01", "2026-02"]]
)
def test_years_and_months_can_be_column_names(tmp_path, names):
    table, rows = read(tmp_path, [names, *DATA])
    assert (table.names, rows) == (names, DATA)


def test_blank_and_repeated_names_become_distinct(tmp_path):
    assert read(tmp_path, [["", "x", "x", "x_2"], *DATA])[0].names == ["column_1", "x", "x_3", "x_2"]


def test_repeated_names_take_their_group_names(tmp_path):
    table, _ = read(
        tmp_path, [["name", "city", "spring", "autumn"], ["name", "city", "sales", "sales"], *DATA], header="1-2"
    )
    assert table.names == ["name", "city", "spring", "autumn"]
    table, _ = read(tmp_path, [["", "", "spring", "autumn"], ["name", "city", "sales", "sales"], *DATA])
    assert table.names == ["name", "city", "spring sales", "autumn sales"]


def test_ragged_rows_lose_no_cell(tmp_path):
    table, rows = read(tmp_path, [NAMES, DATA[0][:3], [*DATA[1], "call back"], *DATA[2:]])
    assert rows[:2] == [[*DATA[0][:3], "", ""], [*DATA[1], "call back"]]
    assert any("more cells than column names at row 3" in note.en for note in table.notes)


def test_a_row_that_has_slipped_is_refused(tmp_path):
    with pytest.raises(InputError, match="at row 4, and they do not fit"):
        read(tmp_path, [NAMES, *DATA[:2], ["Smith", " J", "Oslo", "120", "3"], *DATA[2:]])


def test_the_header_that_r_writes_is_not_shifted(tmp_path):
    table, rows = read(tmp_path, [NAMES[1:], *DATA])
    assert (table.names[1:], rows) == (NAMES[1:], DATA)


def test_each_decision_is_told_and_can_be_overridden(tmp_path):
    sheet = [["Sales"], NAMES, *DATA, ["Total", "", SPEND, VISITS]]
    table, _ = read(tmp_path, sheet)
    told = " ".join(note.en for note in table.notes)
    assert "header is row 2" in told
    assert "totals or footnotes at row 15" in told
    assert table.lines.tolist() == list(range(3, 15))
    assert len(read(tmp_path, sheet, keep_totals=True)[1]) == 13
    assert read(tmp_path, sheet, header="3")[0].names == DATA[0]
    assert read(tmp_path, [NAMES, *DATA], header="0")[1][0] == NAMES
    with pytest.raises(InputError, match="--header takes"):
        read(tmp_path, sheet, header="99")
