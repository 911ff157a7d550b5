from threadpoolctl import threadpool_info, threadpool_limits

from leiju.kernels.blas import one_blas_thread


def threads():
    ours = (pool for pool in threadpool_info() if pool["user_api"] == "blas" and "scipy" in pool["prefix"])
    return {pool["num_threads"] for pool in ours}


def test_the_limit_holds_until_the_last_caller_leaves_in_any_order():
    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() <= {1}
        second.__exit__(None, None, None)
        assert threads() == before
