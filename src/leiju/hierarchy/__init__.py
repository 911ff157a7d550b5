"""Agglomeration, the merge table and its cuts."""
