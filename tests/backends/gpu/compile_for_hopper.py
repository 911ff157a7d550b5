"""Run the back end with every launch replaced by a compilation for sm_90, and print each kernel's name. No GPU is
needed, and no answer is computed."""

import contextlib

import numpy as np
import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import JITFunction

from leiju.backends.gpu import card

SHARED_MEMORY = 227 * 1024


class Hopper:
    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return 0

    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)


def compile_only(self, *args, grid, warmup, run=JITFunction.run, **options):
    kernel = run(self, *args, grid=grid, warmup=True, **options)
    assert kernel.metadata.shared <= SHARED_MEMORY
    print(self.__name__)


def main():
    triton.runtime.driver.set_active(Hopper())
    JITFunction.run, card.INTERPRETED, torch.empty = compile_only, True, torch.zeros
    from leiju.backends.dispatch import read_matrix
    from leiju.backends.gpu import labeller
    from leiju.backends.gpu.mean_distances import own_and_other
    from leiju.backends.gpu.neighbours import GpuNeighbours
    from leiju.backends.gpu.radius import Scanner

    labeller.FEWEST_PRODUCTS_FOR_SECTIONS = 0
    for columns, dtype, weights in [(5, np.float64, np.ones(1024)), (320, np.float32, None)]:
        X = np.random.default_rng(0).random((1024, columns)).astype(dtype)
        matrix = read_matrix(X, "cuda", None, reset=True)
        rows = matrix.rows(weights, spherical=weights is not None)
        for _ in range(2):
            rows.assign(rows.place(X))
        seeder = rows.seeder(X[0])
        seeder.keep(seeder.try_out(seeder.draw(np.zeros(3))).gains.argmax())
    matrix.distances(X[:9], cosine=False)
    with contextlib.suppress(ValueError):  # The sums are whatever was in memory.
        matrix.fuzzy_rows(None).pull(X[:9].astype(float), 1.5)
    own_and_other(X, np.arange(1024) % 3, np.ones(1024), False, matrix.card)
    GpuNeighbours(X, matrix.card).nearest(X[:9], 3)
    for rows in (X, X[:, :20].astype(float)):
        scanner, chosen = Scanner(rows, 1.0, matrix.card), torch.arange(9)
        for weights, sets in [(None, None), (torch.ones(1024).double(), None), (None, torch.ones(1024).int())]:
            for exact in (False, True):
                scanner.scan(chosen, range(1024), weights, sets, exact=exact)


if __name__ == "__main__":
    main()
