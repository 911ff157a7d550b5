import datetime
from decimal import Decimal

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from leiju.metrics.categories import Levels, number_array, number_frame


def cells_of(column):
    return [column.cells[code] for code in column.codes]


@pytest.mark.parametrize("levels", [1, 7, 255, 256, 3000])
@pytest.mark.parametrize("dtype", ["i2", ">i4", "i8", "f4", "f8", "U7", "S5", "T", "O", "M8[ns]"])
def test_numbering_loses_nothing(dtype, levels):
    X = np.random.default_rng(levels).permutation(np.arange(12000) % levels).reshape(-1, 3).astype(dtype)
    for view in X, np.asfortranarray(X), X[::-2, ::2]:
        for column, given in zip(number_array(view), view.T, strict=True):
            assert cells_of(column) == list(given)


def test_texts_that_differ_in_one_place_are_told_apart():
    X = np.array([["x" * place + "y" + "x" * (39 - place)] for place in range(40)] * 3)
    assert number_array(X)[0].codes.tolist() == [*range(40)] * 3


WORDS, DAY = ["b", None, "a", "b"], datetime.date(2020, 1, 2)


@pytest.mark.parametrize(
    "frame",
    [
        *(pd.DataFrame({"x": pd.Series(WORDS, dtype=dtype)}) for dtype in ("str", "string", "category", object)),
        *(pd.DataFrame({"x": pd.Series([2, None, 1, 2], dtype=dtype)}) for dtype in ("Int64", float, "M8[s]")),
        pd.DataFrame({"x": pd.Series([True, None, False, True], dtype="boolean")}),
        *(pl.DataFrame({"x": pl.Series(WORDS, dtype=dtype)}) for dtype in (pl.String, pl.Categorical, pl.Object)),
        pl.DataFrame({"x": pl.Series(WORDS, dtype=pl.Enum(["b", "c", "a"]))}),
        pl.DataFrame({"x": [2**60 + 1, None, 2**60, 2**60 + 1]}),
        pl.DataFrame({"x": [2.0, np.nan, 1.0, 2.0]}),
        pl.DataFrame({"x": [True, None, False, True]}),
        pl.DataFrame({"x": [DAY, None, DAY.replace(day=1), DAY]}),
        pa.table({"x": WORDS}),
        pa.table({"x": pa.array(WORDS).dictionary_encode()}),
        pa.table({"x": [2.0, np.nan, 1.0, 2.0]}),
    ],
)
def test_every_kind_of_column_gives_sorted_levels_and_then_the_gap(frame):
    cells = cells_of(number_frame(nw.from_native(frame))[0])
    levels = Levels(cells)
    assert levels.codes(cells) == [1, 2, 0, 1]
    assert levels.values[2] is None


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_may_have_many_categories(library):
    words = [str(number % 700) for number in range(2000)]
    assert cells_of(number_frame(nw.from_native(library({"x": words})))[0]) == words


def test_equal_cells_are_one_category_and_all_gaps_one_more():
    levels = Levels(["x", 1, None, "1", 1.0, float("nan"), pd.NA, pd.NaT, 0.5, (1, 2), Decimal("NaN")])
    assert levels.values == [0.5, 1, "1", "x", (1, 2), None]
    assert levels.codes([np.nan, True, "never"]) == [5, 1, 6]


def test_cells_without_an_order_are_still_ordered_repeatably():
    assert Levels([(1, "a"), ("a", 1)]).values == Levels([("a", 1), (1, "a")]).values
