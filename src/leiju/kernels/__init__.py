"""Compiled building blocks: vectors, distances, tiles and threads."""
