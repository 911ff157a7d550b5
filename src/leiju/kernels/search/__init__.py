"""Exact nearest neighbours: by tiles, by kd-tree, or through a low-precision screen. All three give the same bits."""
