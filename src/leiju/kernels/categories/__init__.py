"""Kernels for tables of categories."""
