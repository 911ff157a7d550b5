import numpy as np
import pytest

from leiju.kernels.compiler import kernel
from leiju.kernels.memory import aligned, append_where, gather, load, load_first, load_one, scratch, store, store_first
from leiju.kernels.target import LANES32
from leiju.kernels.vectors import (
    absolute,
    bits,
    convert,
    halves,
    lane,
    lane_numbers,
    lowest_bit,
    max_lanes,
    maximum,
    min_lanes,
    minimum,
    multiply_add,
    multiply_add_pairs,
    reinterpret,
    splat,
    sqrt,
    sum_lanes,
    unzip,
    where,
)

N = 2 * LANES32
rng = np.random.default_rng(0)


@kernel
def float_arithmetic(x, y, out):
    a, b = load(x, 0, N), load(y, 0, N)
    store(out, (0, 0), (a + b) * 2 - 1 / b)
    store(out, (1, 0), multiply_add(a, b, -a))
    store(out, (2, 0), sqrt(absolute(a)))
    store(out, (3, 0), where((a < b) & ~(a >= 0), minimum(a, -1), maximum(a, b)))
    return sum_lanes(a), min_lanes(a), max_lanes(a), lane(a, 3), bits(a > b)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_arithmetic_matches_numpy(dtype):
    a, b = rng.normal(size=(2, N)).astype(dtype)
    out = np.empty((4, N), dtype)
    *scalars, mask = float_arithmetic(a, b, out)
    chosen = np.where((a < b) & (a < 0), np.minimum(a, -1), np.maximum(a, b))
    np.testing.assert_allclose(out, [(a + b) * 2 - 1 / b, a * b - a, np.sqrt(abs(a)), chosen], atol=1e-5)
    np.testing.assert_allclose(scalars, [a.sum(), a.min(), a.max(), a[3]], atol=1e-5)
    assert mask == sum(1 << i for i in range(N) if a[i] > b[i])


@kernel
def integer_arithmetic(x, y, out, floats):
    a, b = load(x, 0, N), load(y, 0, N)
    store(out, (0, 0), minimum(a, b))
    store(out, (1, 0), ((a >> 3) ^ (b << 2)) | 1)
    store(out, (2, 0), a * b + splat(load_one(x, 1), N))
    store(floats, 0, convert(a, np.float64))


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.uint8])
def test_integers_keep_their_sign_and_wrap(dtype):
    a, b = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (2, N), dtype)
    out, floats = np.empty((3, N), dtype), np.empty(N)
    integer_arithmetic(a, b, out, floats)
    np.testing.assert_array_equal(out, [np.minimum(a, b), ((a >> 3) ^ (b << 2)) | 1, a * b + a[1]])
    np.testing.assert_array_equal(floats, a)


@kernel
def pair_products(x, y, total):
    a = reinterpret(load(x, 0, 64), np.int32)
    store(total, 0, multiply_add_pairs(a, reinterpret(load(y, 0, 64), np.int32), load(total, 0, 32)))


def test_pair_products_add_both_halves_of_a_lane():
    a, b = rng.integers(-20_000, 20_000, (2, 64), np.int16)
    total = np.arange(32, dtype=np.int32)
    pair_products(a, b, total)
    np.testing.assert_array_equal(total, np.arange(32) + (a.astype(int) * b).reshape(32, 2).sum(axis=1))


@kernel
def rearrange(x, out):
    low, high = halves(load(x, 0, N))
    evens, odds = unzip(low, high)
    spare = scratch(N, np.float32)
    store(spare, 0, evens)
    store(spare, LANES32, odds)
    store(out, 0, gather(spare, N - 1 - lane_numbers(N)))


def test_lanes_are_rearranged():
    x, out = np.arange(N, dtype=np.float32), np.empty(N, np.float32)
    rearrange(x, out)
    np.testing.assert_array_equal(out[::-1], np.r_[x[::2], x[1::2]])


@kernel
def copy_some(x, padded, cut):
    store(padded, 0, load_first(x, 0, len(x), N))
    store_first(cut, 0, len(x), load(padded, 0, N) + 1)


@pytest.mark.parametrize("count", [0, 1, N - 1, N, N + 3])
def test_partial_loads_and_stores_stop_at_the_count(count):
    x, padded, cut = np.arange(1.0, count + 1), np.full(N, -1.0), np.full(N + 3, -1.0)
    copy_some(x, padded, cut)
    kept = min(count, N)
    np.testing.assert_array_equal(padded, np.r_[x[:kept], np.zeros(N - kept)])
    np.testing.assert_array_equal(cut, np.r_[x[:kept] + 1, np.full(N + 3 - kept, -1)])


@kernel
def positions_of_negatives(x, out):
    count = 0
    for at in range(0, len(x), LANES32):
        count = append_where(out, count, lane_numbers(LANES32) + at, load(x, at, LANES32) < 0)
    return count, lowest_bit(bits(load(x, 0, N) < 0))


def test_chosen_lanes_are_packed_in_order():
    x, out = rng.normal(size=128).astype(np.float32), np.empty(128 + LANES32, np.uint32)
    count, first = positions_of_negatives(x, out)
    np.testing.assert_array_equal(out[:count], np.flatnonzero(x < 0))
    assert first == out[0]


def test_aligned_arrays_start_on_a_cache_line():
    assert all(aligned((size, 3), np.float32).ctypes.data % 64 == 0 for size in range(1, 20))
