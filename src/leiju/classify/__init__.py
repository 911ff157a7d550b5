"""From clusters to a classifier."""
