"""Choosing between the CPU and a GPU, where there is no GPU."""

import os
import subprocess
import sys

import pytest

from leiju import KMeans
from leiju.metrics import silhouette_score

X = [[0.0], [1], [8], [9]]


def run(code):
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "TRITON_INTERPRET": "0"}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


def test_work_on_the_cpu_imports_neither_pytorch_nor_triton():
    done = run(f"import sys, leiju; leiju.KMeans(2).fit({X}); print({{'torch', 'triton'}} & set(sys.modules))")
    assert done.stdout == "set()\n", done.stderr


def test_a_missing_gpu_is_an_error_that_names_the_cause():
    error = run(f"import leiju; leiju.KMeans(2, device='cuda').fit({X})").stderr.splitlines()[-1]
    assert "device='cuda'" in error
    assert any(cause in error for cause in (".[gpu]", "needs PyTorch with CUDA", "finds no NVIDIA GPU"))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(ImportError, match=r"triton: .*pip install '\.\[gpu\]'"):
        silhouette_score(X, [0, 0, 1, 1], device="cuda:1")


@pytest.mark.parametrize("device", ["gpu", "mps", "cuda:x", 0])
def test_an_unknown_device_is_refused(device):
    with pytest.raises(ValueError, match="device must be None"):
        KMeans(2, device=device).fit(X)
