"""Kernels for k-medoids."""
