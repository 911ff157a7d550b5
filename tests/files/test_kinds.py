import numpy as np
import pytest
from tables import as_csv, columns_of, saved

NAN = np.nan


@pytest.fixture
def column(tmp_path):
    def read(cells, separator=",", name="x", **options):
        rows = [["who", name], *([f"p{i}", cell] for i, cell in enumerate(cells))]
        return columns_of(saved(tmp_path, as_csv(rows, delimiter=separator)), header="1", **options)[name]

    return read


@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6], ""),
        (["1,234", "987", "12,000"], [1234, 987, 12000], ""),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000], ""),
        (["0,125", "1,250"], [0.125, 1.25], ""),
        (["1\u00a0234,5", "7"], [1234.5, 7], ""),
        (["1'234.50", "12,34,567"], [1234.5, 1234567], ""),
        (["１２．５", " 7 ", "−3"], [12.5, 7, -3], ""),
        (["(12.50)", "4-", "+2", "1.5E3"], [-12.5, -4, 2, 1500], ""),
        (["$1,200.50", "-$3", "($4)", "5 USD"], [1200.5, -3, -4, 5], "$"),
        (["￥12", "3.5万元", "1亿", "8元"], [12, 35000, 1e8, 8], "¥"),
        (["3万", "4.5万"], [3, 4.5], "万"),
        (["1.2k", "800", "3M"], [1200, 800, 3e6], ""),
        (["35%", "2.5 %", "0.4"], [35, 2.5, 40], "%"),
        (["70 kg", "81kg", "65"], [70, 81, 65], "kg"),
        (["< 1 year", "10+ years", "3 years"], [1, 10, 3], "year"),
        (["1", "n/a", "#DIV/0!", "-", "****", "无", "", "inf", "2"], [1, *[NAN] * 7, 2], ""),
        (["1", "2", "about 3", "1_000", "5"], [1, 2, NAN, NAN, 5], ""),
    ],
)
def test_numbers_are_read_as_people_type_them(column, cells, values, unit):
    found = column(cells)
    assert (found.kind, found.unit) == ("number", unit)
    np.testing.assert_allclose(found.values, values)


def test_cells_that_are_no_numbers_are_quoted(column):
    assert '"pending"' in column(["1", "pending", "3"]).notes[0].en


def test_one_late_cell_in_another_style_is_still_read(column):
    assert column(["7"] * 5000 + ["1,234.5"] + ["7"] * 5).values[5000] == 1234.5


def test_other_columns_settle_what_a_mark_means(tmp_path):
    path = saved(tmp_path, "a;b\n1.234;2,5\n12;3,75\n")
    assert columns_of(path)["a"].values.tolist() == [1234, 12]


def test_a_mark_that_nothing_settles_is_a_doubt(column):
    assert "--decimal" in str(column(["1.234", "12"], ";").doubt)
    assert column(["1.234", "12"], ";", decimal="comma").values.tolist() == [1234, 12]
    assert column(["1.234", "12"], ";", decimal="point").values.tolist() == [1.234, 12]


@pytest.mark.parametrize("cells", [["70 kg", "150 lb"], ["$3", "€4"]])
def test_mixed_units_are_a_doubt(column, cells):
    assert "mixes the units" in str(column(cells).doubt)


@pytest.mark.parametrize(
    "cells", [["92Y", "25U", "11B"], ["00731", "01002"], ["C1", "C2"], ["138 0013 8000", "139 1111 2222"]]
)
def test_codes_are_not_numbers(column, cells):
    assert column(cells).kind == "text"


def test_kinds_and_gaps_can_be_overridden(column):
    assert column(["00731", "01002"], number="x").values.tolist() == [731, 1002]
    assert column(["1", "2", "other"], category="x").levels == ["1", "2", "other"]
    np.testing.assert_array_equal(column(["1", "0", "3"], missing="0").values, [1, NAN, 3])


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-01-15", "2026-02-03"],
        ["2026/1/15", "2026/2/3"],
        ["2026年1月15日", "２０２６年２月３日 星期二"],
        ["15/01/2026", "03/02/2026"],
        ["1/15/2026", "2/3/2026"],
        ["15.01.2026", "03.02.2026"],
        ["15/01/26", "03/02/26"],
        ["15 Jan 2026", "3-Feb-26"],
        ["January 15th, 2026", "Tue, Feb 3, 2026"],
        ["20260115", "20260203"],
        ["46037", "46056"],
        ["2026-01-15T08:00:00+08:00", "2026-02-03 12:00 AM"],
    ],
)
def test_dates_are_read_in_any_spelling(column, cells):
    found = column(cells, name="order date")
    assert (found.kind, found.values.tolist()) == ("date", [20468, 20487])
    assert found.show(found.values[0]) == "2026-01-15"


@pytest.mark.parametrize("cells", [["01/02/2026", "03/04/2026"], ["13/01/2026", "14/01/2026", "01/13/2026"]])
def test_an_unclear_date_order_is_a_doubt(column, cells):
    assert "--dates" in str(column(cells).doubt)


def test_the_date_order_can_be_given(column):
    assert [column(["01/02/1970"], dates=order).values[0] for order in ("dmy", "mdy")] == [31, 1]


@pytest.mark.parametrize("cells", [["18:30", "6:00"], ["18.30.00", "06.00.00"], ["6:30 pm", "上午6:00"]])
def test_times_of_day_become_hours(column, cells):
    found = column(cells)
    assert (found.kind, found.values.tolist()) == ("time", [18.5, 6])


def test_spellings_of_one_category_are_merged(column):
    found = column(["New York", "new  york ", "New York", "ＮＥＷ ＹＯＲＫ.", "Café", "Cafe\u0301", "N/A", "None"])
    assert found.levels == ["New York", "Café", "None"]
    np.testing.assert_array_equal(found.values, [0, 0, 0, 0, 1, 1, NAN, 2])


def test_na_is_a_region_among_regions_and_else_a_gap(column):
    assert "NA" in column(["EU", "NA", "APAC"]).levels
    assert "NA" not in column(["male", "NA", "female"]).levels
