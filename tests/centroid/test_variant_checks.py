"""scikit-learn's estimator checks, for the relatives of k-means."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from leiju import BisectingKMeans, FuzzyCMeans, MiniBatchKMeans

SHUFFLED = "the check shuffles the weighted rows, so the random start differs; the same start is tested elsewhere"


def expected_failures(_):
    return {f"check_sample_weight_equivalence_on_{form}_data": SHUFFLED for form in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [FuzzyCMeans(), MiniBatchKMeans(), BisectingKMeans()], expected_failed_checks=expected_failures
)
def test_the_estimator_checks_pass(estimator, check):
    check(estimator)
