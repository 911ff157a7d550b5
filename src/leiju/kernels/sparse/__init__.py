"""Kernels for k-means on sparse rows."""
