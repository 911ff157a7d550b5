"""Tables become C-ordered matrices, the same whether they are converted whole or a slab at a time."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator

from leiju.inputs import as_matrix

A, B = np.arange(11, dtype="f4") / 4, np.arange(11) + 2**30
TABLES = {
    "float32 pandas": (pd.DataFrame({"a": A, "b": -A}, index=B[::-1]), np.c_[A, -A]),
    "float32 polars": (pl.DataFrame({"a": A, "b": -A}), np.c_[A, -A]),
    "mixed pandas": (pd.DataFrame({"a": A, "b": B}), np.c_[A, B]),
    "mixed polars": (pl.DataFrame({"a": A, "b": B}), np.c_[A, B]),
    "late gap": (pd.DataFrame({"a": pd.array([*B[:10], None], "Int64"), "b": B}), np.c_[[*B[:10], np.nan], B]),
    "Fortran integers": (np.asfortranarray(np.c_[B, -B]), np.c_[B, -B].astype(float)),
}


@pytest.fixture(params=[0, 10**6], autouse=True)
def slabs(request, monkeypatch):
    monkeypatch.setattr("leiju.inputs._FEWEST_CELLS_FOR_SLABS", request.param)


@pytest.mark.parametrize("name", TABLES)
def test_a_table_keeps_its_values_and_precision(name):
    table, expected = TABLES[name]
    matrix = as_matrix(table)
    assert matrix.flags.c_contiguous
    np.testing.assert_array_equal(matrix, expected, strict=True)


def test_columns_in_another_order_are_refused():
    class Model(BaseEstimator):
        def fit(self, X):
            as_matrix(X, self)
            return self

    table = TABLES["mixed pandas"][0]
    model = Model().fit(table)
    assert (list(model.feature_names_in_), model.n_features_in_) == (["a", "b"], 2)
    with pytest.raises(ValueError, match="same order"):
        as_matrix(table[["b", "a"]], model, reset=False)


def test_a_sparse_frame_stays_sparse():
    table = pd.DataFrame({"a": A, "b": -A}).astype(pd.SparseDtype(float, 0))
    np.testing.assert_array_equal(as_matrix(table, accept_sparse=True).toarray(), np.c_[A, -A])
