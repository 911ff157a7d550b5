import signal
from pathlib import Path

import pytest

_SECONDS_FOR_A_CLUSTER_TEST = 300


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets that may lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def scheduler():
    """A scheduler with two worker processes, all on the loopback address. Workers that die are replaced."""
    dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")
    patient = {"comm.timeouts.connect": "600s", "comm.timeouts.tcp": "600s", "scheduler.worker-ttl": None}
    settings = patient | {"nanny.pre-spawn-environ": {}}  # Or Dask would set OMP_NUM_THREADS=1 for all later tests.
    with dask.config.set({f"distributed.{name}": value for name, value in settings.items()}):
        cluster = distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit="4GB",
            death_timeout=600,
        )
    with cluster, distributed.Client(cluster, set_as_default=False, timeout=600) as connection:
        yield connection


@pytest.fixture
def client(scheduler):
    """That cluster's client, as the one that Dask collections use during a test.

    Dask waits for ever for a result that no worker will give, so an alarm ends a test that hangs.
    """

    def give_up(*_):
        pytest.fail(f"no answer from the cluster in {_SECONDS_FOR_A_CLUSTER_TEST} s")

    if not hasattr(signal, "SIGALRM"):
        pytest.skip("nothing here could end a test that hangs")
    before = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_SECONDS_FOR_A_CLUSTER_TEST)
    with scheduler.as_current():
        yield scheduler
    signal.alarm(0)
    signal.signal(signal.SIGALRM, before)
