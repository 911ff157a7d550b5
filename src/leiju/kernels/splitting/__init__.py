"""Splitting clusters in two. Rows lie column by column, and each cluster is a range of places."""
