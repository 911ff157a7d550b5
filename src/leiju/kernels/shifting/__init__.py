"""Mean shift: sums over balls, the radius that holds a given weight, and the thinning of peaks."""
