"""Topics of sparse documents: a mixture of multinomials, how many it needs, and a linear rule for them."""
