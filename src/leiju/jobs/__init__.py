"""Whole jobs: read a table, make features, choose, fit and describe."""
