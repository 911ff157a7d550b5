"""Rows that k-medoids chooses among, on the CPU."""
