"""Rows in partitions, and the two ways to put a question to them: block by block here, or on Dask workers."""
