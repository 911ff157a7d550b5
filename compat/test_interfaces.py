"""Whatever a program can name on a peer's estimator or function, it can name on ours."""

import inspect
from importlib import import_module

import numpy as np
import pytest

from compat.names import REPLACED, ours

PEERS = {
    name: getattr(import_module(module), name)
    for module, names in {**REPLACED, "kmodes.kmodes": "KModes", "kmodes.kprototypes": "KPrototypes"}.items()
    for name in names.split()
}
ESTIMATORS = [name for name, peer in PEERS.items() if inspect.isclass(peer)]

OTHER_DEFAULTS = {
    ("GaussianMixture", "reg_covar"): "it follows the data's units",
    ("GaussianHMM", "min_covar"): "it follows the data's units",
    ("GaussianHMM", "covars_prior"): "it follows the data's units",
    ("HDBSCAN", "copy"): "X is never written to, so there is nothing to warn of",
    ("KModes", "cat_dissim"): "None is the same distance, compiled",
    ("KPrototypes", "cat_dissim"): "None is the same distance, compiled",
    ("KPrototypes", "num_dissim"): "None is the same distance, compiled",
}
ABSENT = {"KNeighborsClassifier": {"radius"}}  # It is always None: a private base class sets it.
SETTINGS = {
    "AgglomerativeClustering": {"compute_distances": True},
    "DBSCAN": {"eps": 3},
    "HDBSCAN": {"store_centers": "both", "copy": True},
    "KPrototypes": {"n_init": 1},
}


def assert_takes_the_same(name, theirs, mine, passed_on_to=None):
    theirs, mine = inspect.signature(theirs).parameters, dict(inspect.signature(mine).parameters)
    if passed_on_to:
        mine |= {key: given for key, given in inspect.signature(passed_on_to).parameters.items() if key not in mine}
    named = {key: given for key, given in theirs.items() if given.kind not in (given.VAR_KEYWORD, given.VAR_POSITIONAL)}
    assert [key for key in named if key not in mine] == [], name
    by_position = [[key for key, p in side.items() if p.kind == p.POSITIONAL_OR_KEYWORD] for side in (theirs, mine)]
    assert by_position[1][: len(by_position[0])] == by_position[0], name
    changed = {key for key, given in named.items() if given.default not in (given.empty, mine[key].default)}
    assert changed == {key for owner, key in OTHER_DEFAULTS if owner == name}, name
    assert all(p.default is not p.empty or p.kind == p.VAR_KEYWORD for key, p in mine.items() if key not in theirs), (
        name
    )


@pytest.mark.parametrize("name", PEERS)
def test_the_parameters_have_the_same_names_places_and_defaults(name):
    assert_takes_the_same(name, PEERS[name], ours(name), ours("KMeans") if name == "k_means" else None)


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_") and hasattr(thing, name)}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_new_estimator_has_the_same_methods_and_attributes(name):
    theirs, mine = PEERS[name](), ours(name)()
    assert public(theirs) - public(mine) == ABSENT.get(name, set())
    for method in public(theirs):
        if inspect.ismethod(getattr(theirs, method)):
            assert_takes_the_same(f"{name}.{method}", getattr(theirs, method), getattr(mine, method))


def fitted(make, name, dtype):
    rng, classes = np.random.default_rng(0), np.repeat(np.arange(3), 30)
    X, model = (20 * np.eye(3)[classes] + rng.random((90, 3))).astype(dtype), make(**SETTINGS.get(name, {}))
    model.set_params(**{key: 3 for key in ("n_clusters", "n_components") if key in model.get_params()})
    if name in ("KModes", "CategoricalHMM"):
        X = np.c_[classes, classes, np.arange(90) % 2] if name == "KModes" else classes[:, None]
    if name == "KPrototypes":
        return model.fit(X := np.c_[X, classes].astype(dtype), categorical=[3]), X
    return model.fit(X, classes) if name == "KNeighborsClassifier" else model.fit(X), X


def form_of(value):
    """What a program may rely on: an array's shape and kind of number, or a scalar's kind."""
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.name if value.dtype.kind == "f" else value.dtype.kind.replace("u", "i")
    return np.array(value).dtype.kind.replace("u", "i") if np.isscalar(value) else isinstance(value, list)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_fit_gives_attributes_and_results_of_the_same_shapes_and_types(name, dtype):
    (theirs, X), (mine, _) = fitted(PEERS[name], name, dtype), fitted(ours(name), name, dtype)
    assert public(theirs) - public(mine) == ABSENT.get(name, set())

    def forms(model):
        calls = {"predict", "predict_proba", "transform"} & public(theirs)
        given = {"categorical": [3]} if name == "KPrototypes" else {}
        found = {key: getattr(model, key) for key in public(theirs) if key.endswith("_")}
        found |= {key: getattr(model, key)(X, **given) for key in calls}
        return {key: form_of(value) for key, value in found.items()}

    assert forms(mine) == forms(theirs)
