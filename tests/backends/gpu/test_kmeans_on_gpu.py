"""What the GPU back end promises beyond the contract: the screen's bound, skipping, streaming and array types."""

import pickle

import numpy as np
import pytest
from naive import kmeans as naive
from scipy import sparse

from leiju import KMeans, KNeighborsClassifier, kmeans_plusplus
from leiju.backends.dispatch import read_matrix
from leiju.centroid.lloyd import StopRule, lloyd
from leiju.centroid.seeding import plusplus


def blobs(rows, columns, groups=5, spread=3, seed=0):
    rng = np.random.default_rng(seed)
    return (
        rng.normal(size=(rows, columns)) + spread * rng.normal(size=(groups, columns))[rng.integers(groups, size=rows)]
    )


@pytest.fixture
def open_rows(gpu):
    return lambda X, weights=None: read_matrix(X, "cuda", None, reset=True).rows(weights, spherical=False)


@pytest.fixture
def tensor(gpu):
    import torch

    return lambda values: torch.as_tensor(values, device=gpu)


def labels_for(rows, centres):
    return rows.nearest(rows.place(centres)).tolist()


@pytest.mark.parametrize(
    ("columns", "k", "offset"), [(2, 40, 0), (16, 70, 30), (100, 130, 0), (100, 70, 5), (200, 20, 1)]
)
def test_rows_near_a_boundary_fall_on_the_right_side(open_rows, columns, k, offset):
    """Rows lie between two centres, off the middle by anything from rounding's reach to far less."""
    rng = np.random.default_rng(columns)
    centres = rng.normal(size=(k, columns)) + offset * rng.choice([-1, 1], (k, 1))
    first = rng.integers(k, size=128)
    second = naive.squared_distances(centres, centres).argsort(axis=1)[first, 1]
    share = 0.5 + rng.normal(size=(128, 1)) * 10 ** rng.uniform(-7, -1, (128, 1))
    X = share * centres[first] + (1 - share) * centres[second]
    assert labels_for(open_rows(X), centres) == naive.nearest(X, centres).tolist()


def test_rivals_are_found_beyond_the_sixty_fourth_line(open_rows):
    centres = np.random.default_rng(0).normal(size=(2200, 8))
    centres[2100:] = centres[:100] + 1e-6
    X = centres[:32] + np.random.default_rng(1).normal(size=(32, 8)) * 0.01
    assert labels_for(open_rows(X), centres) == naive.nearest(X, centres).tolist()


def test_sections_skip_most_pairs_and_change_no_label(open_rows, monkeypatch):
    from leiju.backends.gpu import labeller
    from leiju.backends.gpu.screen import Shape

    monkeypatch.setattr(labeller, "FEWEST_PRODUCTS_FOR_SECTIONS", 0)
    monkeypatch.setattr(labeller, "shape_for", lambda columns: Shape(64, 32, 64, 32, 4, 4, 2))
    rng = np.random.default_rng(0)
    turn = rng.normal(size=(3, 260))
    X, centres = blobs(150, 3) @ turn, blobs(150, 3)[rng.permutation(150)] @ turn + rng.normal(size=(150, 3)) @ turn
    X[0], centres[149], centres[148] = 1e9, centres[3], centres[4] + 1e-7
    rows = open_rows(X)
    for reach in (0.0, 0.3, 1e-3):
        centres = centres + reach * rng.normal(size=(150, 3)) * (rng.random((150, 1)) < 0.2) @ turn
        rows.labeller.relabel(rows.place(centres))
        assert rows.labels().tolist() == naive.nearest(X, centres).tolist()
    assert rows.labeller.bounds.lengths.sum() < 0.2 * 150 * 5


SPOILERS = {
    "none": lambda X: X,
    "outlier": lambda X: np.r_[X[:1] * 1e20, X[1:]],
    "offset": lambda X: X + 1e9,
    "tiny": lambda X: X * 1e-100,
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_the_screen_and_the_margins_settle_most_rows(open_rows, spoiler):
    X = SPOILERS[spoiler](blobs(256, 12))
    rows = open_rows(X)
    fit = lloyd(rows, rows.place(X[:8]), StopRule(1))
    _, close, crowded = rows.labeller.counters.tolist()
    assert close + crowded < 20
    fit = lloyd(rows, fit.centres, StopRule(9))
    rows.assign(fit.tally.centres)
    assert rows.labeller.counters[0] < 30


def test_small_centres_among_noise_are_told_apart_beside_a_large_one(open_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(127, 100))
    centres = np.median(X, axis=0) + rng.normal(size=(20, 100)) / 100
    centres[0] = X[0]
    rows = open_rows(X)
    rows.assign(rows.place(centres))
    assert rows.labels().tolist() == naive.nearest(X, centres).tolist()
    assert rows.labeller.counters[1:].sum() < 20


def test_a_few_moves_are_followed_and_a_flood_or_an_outlier_brings_a_recount(open_rows, monkeypatch):
    from leiju.backends.gpu.sums import Sums

    X, weights = np.r_[np.linspace(0, 1, 200), 1e9][:, None], np.random.default_rng(0).choice([0, 0.3, 2], 201)
    weights[-1], recounts, recount = 1, [], Sums._recount
    monkeypatch.setattr(Sums, "_recount", lambda *args, **kwargs: recounts.append(1) or recount(*args, **kwargs))
    rows = open_rows(X, weights)
    steps = [
        (0.5, 3e9, True),
        (0.5, 3e9, True),
        (0.52, 3e9, False),
        (0.52, 1e9, True),
        (0.5, 1e9, False),
        (0.1, 1e9, True),
    ]
    for middle, far, recounted in steps:
        centres = np.array([[middle - 0.1], [middle + 0.1], [far]])
        recounts.clear()
        tally, labels = rows.assign(rows.place(centres)), naive.nearest(X, centres)
        assert bool(recounts) == recounted
        np.testing.assert_allclose(rows.fetch(tally.centres), naive.means(X, weights, labels, centres), rtol=1e-13)
        assert tally.cost == pytest.approx(weights @ (X - centres[labels])[:, 0] ** 2, rel=1e-11)


def test_a_light_far_first_row_costs_its_cluster_no_digits(open_rows):
    X, weights = np.array([[1e9], [0.1], [0.2], [0.6]]), np.array([1e-30, 1, 1, 1])
    rows = open_rows(X, weights)
    assert rows.assign(rows.place([[0.3]])).cost == pytest.approx(0.14 + 1e-12, rel=1e-12)


def test_rows_too_large_for_the_card_give_the_same_bytes(open_rows, monkeypatch):
    from leiju.backends.gpu import halves, table

    def run():
        rows = open_rows(X)
        fit = lloyd(rows, rows.place(rows.take(plusplus(rows, 3, np.random.RandomState(0), 1))), StopRule(2))
        return rows, (rows.fetch(fit.centres).tobytes(), rows.labels().tolist(), fit.tally.cost)

    X = blobs(300, 4).astype(np.float32)
    expected = run()[1]
    for module in (table, halves):
        monkeypatch.setattr(module, "free_bytes", lambda card: 0)
    monkeypatch.setattr(halves, "WINDOW_VALUES", 128 * 16)
    rows, found = run()
    assert not rows.table.values.is_cuda
    assert len(list(rows.rounded.spans())) == 3
    assert found == expected


def test_more_candidates_than_one_pass_takes(open_rows):
    X = blobs(60, 3)
    chosen = plusplus(open_rows(X), 3, np.random.RandomState(1), 20)
    np.testing.assert_array_equal(chosen, naive.kmeans_plusplus(X, 3, np.random.RandomState(1), 20))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_estimator_agrees_with_the_cpu_and_answers_in_kind(tensor, metric):
    X, weights = blobs(60, 8, groups=3).astype(np.float32), np.arange(60) % 3
    X[7] = 0
    options = {"metric": metric, "random_state": 0, "refine": metric == "euclidean"}
    cpu, given = KMeans(3, **options).fit(X, sample_weight=weights), tensor(X)
    model = KMeans(3, **options, device="cuda").fit(given, sample_weight=tensor(weights))
    for result in (model.labels_, model.cluster_centers_, model.predict(given), model.transform(given)):
        assert (type(result), result.device) == (type(given), given.device)
    assert model.cluster_centers_.dtype == given.dtype
    assert model.labels_.tolist() == cpu.labels_.tolist()
    assert model.inertia_ == pytest.approx(cpu.inertia_, rel=1e-10)
    np.testing.assert_array_equal(model.predict(X), cpu.labels_, strict=True)
    np.testing.assert_allclose(model.transform(X), cpu.transform(X), rtol=1e-6, strict=True)
    assert model.score(given) == pytest.approx(cpu.score(X), rel=1e-10)
    assert given.tolist() == X.tolist()
    moved = pickle.loads(pickle.dumps(model)).set_params(device="cpu")
    np.testing.assert_array_equal(moved.predict(given), cpu.labels_, strict=True)


def test_transform_keeps_its_digits_close_to_a_centre_far_from_the_others(gpu):
    X = blobs(40, 9, groups=3, spread=1e7)
    model = KMeans(3, random_state=0).fit(X).set_params(device="cuda")
    np.testing.assert_allclose(
        model.transform(X), naive.squared_distances(X, model.cluster_centers_) ** 0.5, rtol=1e-11
    )


def test_changed_centres_are_the_ones_used(tensor):
    X = tensor(np.array([[0], [1], [8], [9]]))
    model = KMeans(2, init=X[1:3], device="cuda").fit(X)
    model.cluster_centers_[0] = 20
    assert model.predict(X).tolist() == [1, 1, 1, 1]


def test_gpu_arrays_choose_the_gpu_and_come_back(gpu):
    if gpu.type != "cuda":
        pytest.skip("the interpreter has no GPU arrays")
    import torch

    cupy, X = pytest.importorskip("cupy"), blobs(500, 6)
    expected = KMeans(5, random_state=0).fit(X)
    for given in (cupy.asarray(X), cupy.asarray(X, order="F"), torch.tensor(X, device=gpu, requires_grad=True)):
        model = KMeans(5, random_state=0).fit(given)
        results = model.labels_, model.cluster_centers_, model.predict(given), model.transform(given)
        assert {type(result) for result in (*results, *kmeans_plusplus(given, 2))} == {type(given)}
        assert model.labels_.tolist() == model.predict(X).tolist() == expected.labels_.tolist()


def test_bad_input_gets_a_message(tensor):
    X = blobs(20, 3)
    model = KMeans(2).fit(X).set_params(device="cuda")
    X[4, 1] = np.nan
    for call in (model.predict, model.transform, KMeans(2, device="cuda").fit):
        with pytest.raises(ValueError, match="NaN, first at row 4, column 1"):
            call(tensor(X))
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.predict(tensor(X[:, :2]))
    with pytest.raises(ValueError, match="2D array"):
        model.predict(tensor(X[0]))
    with pytest.raises(TypeError, match="dense rows only"):
        model.predict(sparse.csr_array(X))


@pytest.mark.parametrize("columns", [16, 128, 768])
def test_the_tensor_cores_stay_within_the_error_allowed_them(tensor, columns):
    """One large product is followed by many just below its last bit, which truncation loses whole."""
    from leiju.backends.gpu.neighbours import _score_lines
    from leiju.backends.gpu.proof import product_error

    small = 2.0 ** -np.arange(9, 15, 6 / 128)[:, None] * np.random.default_rng(0).uniform(0.9, 1, (128, columns))
    rows = np.c_[np.ones(128), small[:, 1:]].astype(np.float16)
    points, zeros, found = np.repeat(rows[::8], 8, axis=0), tensor(np.zeros(128, "f")), tensor(np.zeros((128, 16), "f"))
    depth = 64 if columns > 128 else columns
    _score_lines[(1,)](
        tensor(rows), zeros, tensor(points), zeros, zeros, found, 128, 128, 0.0, columns, columns, depth, 8
    )
    exact = rows.astype(float) @ rows[::8].astype(float).T
    np.testing.assert_allclose(found.tolist(), exact, rtol=product_error(columns))


@pytest.mark.parametrize(
    ("options", "seeded"),
    [
        ({"outliers": True}, False),
        ({"sample_size": 20, "assign": "continue"}, False),
        ({"sample_size": 20, "assign": KNeighborsClassifier(1)}, False),
        ({"seed_mode": "fixed"}, True),
    ],
)
def test_the_further_options_agree_with_the_cpu(tensor, options, seeded):
    X, seeds = blobs(50, 2, groups=2, spread=9), np.r_[1, 0, np.full(48, -1)]
    X[7] += 12
    given, options = tensor(X), {"random_state": 0, "refine": False, **options}
    cpu = KMeans(2, **options).fit(X, seed_labels=seeds if seeded else None)
    model = KMeans(2, **options, device="cuda").fit(given, seed_labels=tensor(seeds) if seeded else None)
    assert model.labels_.device == model.predict(given).device == model.cluster_centers_.device == given.device
    assert model.labels_.tolist() == cpu.labels_.tolist()
    assert model.inertia_ == pytest.approx(cpu.inertia_, rel=1e-10)
    if "outliers" in options:
        assert model.clean_up(given, split=[0]).labels_.tolist() == cpu.clean_up(X, split=[0]).labels_.tolist()


@pytest.mark.filterwarnings("error::UserWarning")
def test_read_only_and_reversed_arrays_are_taken(gpu):
    X = np.array([[0.0], [1], [8], [9]])[:, ::-1]
    X.setflags(write=False)
    assert KMeans(2, init=X[1:3], device="cuda").fit(X).predict(X[::-1][:1]).tolist() == [1]


def test_a_trial_misses_no_row_that_rounding_hides(open_rows, tensor):
    X = blobs(200, 3, groups=4, spread=3000)
    closest, candidates = naive.squared_distances(X, X[:1])[:, 0], np.arange(1, 13)
    trial = open_rows(X).seeder(X[0]).try_out(tensor(candidates))
    gains = closest[:, None] - naive.squared_distances(X, X[candidates])
    assert trial.weights.tolist() == (gains > 0).sum(axis=0).tolist()
    np.testing.assert_allclose(trial.gains.tolist(), gains.clip(0).sum(axis=0), rtol=1e-9)
