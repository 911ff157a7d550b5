import os
from functools import partial

import numpy as np
import pytest
from cuts import as_dask, as_stream
from scipy.sparse import csr_array

from leiju.backends.dispatch import read_matrix
from leiju.backends.local.dense import DenseRows
from leiju.backends.local.sparse import SparseRows
from leiju.backends.partitioned.matrix import with_weights
from leiju.backends.partitioned.rows import PartitionedRows


def open_on_gpu(X, weights=None, spherical=False):
    return read_matrix(X, "cuda", None, reset=True).rows(weights, spherical)


def open_in_parts(cut, X, weights=None, spherical=False):
    return PartitionedRows(with_weights(read_matrix(cut(X), None, None, reset=True), weights), spherical)


OPENERS = {
    "dense": DenseRows,
    "sparse": lambda X, *more: SparseRows(csr_array(X), *more),
    "gpu": open_on_gpu,
    "streamed": partial(open_in_parts, as_stream),
    "dask": partial(open_in_parts, as_dask),
}


@pytest.fixture
def gpu(monkeypatch):
    """The card that "cuda" means: a real one, or the CPU under `TRITON_INTERPRET=1`."""
    interpreted = os.environ.get("TRITON_INTERPRET") == "1"
    if not interpreted and not (os.path.exists("/dev/nvidiactl") and pytest.importorskip("torch").cuda.is_available()):
        pytest.skip("there is no GPU; TRITON_INTERPRET=1 runs its kernels on the CPU")
    from leiju.backends.gpu.card import find_card

    if interpreted:
        mend_interpreter(monkeypatch)
    with np.errstate(all="ignore" if interpreted else None):  # Kernels let floats overflow on purpose.
        yield find_card("cuda")


def mend_interpreter(monkeypatch):
    """Triton 3.6's interpreter makes loop bounds in a way that NumPy 2.4 refuses, and spends most of its time patching
    its language again at each nested call."""
    from triton.runtime import interpreter

    patch_tensor, patch_language, patched = interpreter._patch_lang_tensor, interpreter._patch_lang, set()
    launch = interpreter.GridExecutor.__call__

    def patch_tensor_and_index(tensor, scope):
        patch_tensor(tensor, scope)
        scope.set_attr(tensor, "__index__", lambda self: self.handle.data.item())

    def patch_each_module_once(function):
        if function.__module__ in patched:
            return None
        patched.add(function.__module__)
        return patch_language(function)

    def launch_afresh(self, *args, **kwargs):
        patched.clear()
        return launch(self, *args, **kwargs)

    monkeypatch.setattr(interpreter, "_patch_lang_tensor", patch_tensor_and_index)
    monkeypatch.setattr(interpreter, "_patch_lang", patch_each_module_once)
    monkeypatch.setattr(interpreter.GridExecutor, "__call__", launch_afresh)


@pytest.fixture(params=OPENERS)
def open_rows(request):
    """`open_rows(X, weights=None, spherical=False)` for each back end, from a NumPy array."""
    if request.param == "gpu":
        request.getfixturevalue("gpu")
    if request.param == "dask":
        request.getfixturevalue("client")
    return OPENERS[request.param]
