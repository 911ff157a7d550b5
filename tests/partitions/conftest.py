import pytest
from cuts import as_dask, as_stream


@pytest.fixture(params=["streamed", "on workers", "dask in this process"])
def cut(request):
    """Turns an array into each kind of partitioned input."""
    if request.param == "on workers":
        request.getfixturevalue("client")
    return as_stream if request.param == "streamed" else as_dask
