"""Building and reading trees of clusters."""
