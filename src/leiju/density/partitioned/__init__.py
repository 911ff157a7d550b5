"""DBSCAN on Dask: space is cut into regions, each is clustered with a halo of its neighbours' rows, and they merge."""
