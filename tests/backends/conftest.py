import pytest

from leiju.backends.local.dense import DenseRows

OPENERS = {"dense": DenseRows}


@pytest.fixture(params=OPENERS)
def open_rows(request):
    """`open_rows(X, weights=None, spherical=False)` for each back end, from a NumPy array."""
    return OPENERS[request.param]
