"""K-modes and k-prototypes: centres whose categories are modes and whose numbers are means."""
