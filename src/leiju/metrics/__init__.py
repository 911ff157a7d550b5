"""Scores for a clustering."""
