"""Finding the nearest centre of every row: a screen on the lattice, bounds that skip it, and exact rechecks."""
