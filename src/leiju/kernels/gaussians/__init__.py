"""Gaussian densities and moments, for mixtures and hidden Markov models."""
