"""Agglomeration, and ways to read any merge table."""

from leiju.hierarchy.functions import linkage
from leiju.hierarchy.reading import cophenetic_correlation, cut_tree, merge_frame

__all__ = ["cophenetic_correlation", "cut_tree", "linkage", "merge_frame"]
