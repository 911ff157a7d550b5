"""Kernels for k-means with two centres, where a row is judged by its side of one plane."""
