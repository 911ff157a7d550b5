"""Which rows of a table are unusual, and why."""
