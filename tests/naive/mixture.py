"""Gaussian mixtures by the textbook, with a whole covariance for each component whatever its type."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal


def log_densities(X, means, covariances):
    return np.column_stack([multivariate_normal(*pair).logpdf(X) for pair in zip(means, covariances, strict=True)])


def constrained(covariances, counts, kind):
    identity = np.eye(covariances.shape[1])
    return {
        "full": covariances,
        "tied": np.average(covariances, 0, counts) * np.ones_like(covariances),
        "diag": covariances * identity,
        "spherical": np.einsum("kii,ab->kab", covariances, identity) / len(identity),
    }[kind]


def step(X, row_weights, weights, means, covariances, kind, floor):
    """The mean log density before one step, and the weights, means and covariances after it."""
    logs = log_densities(X, means, covariances) + np.log(weights)
    densities = logsumexp(logs, 1)
    shares = np.exp(logs - densities[:, None]) * row_weights[:, None]
    counts, means = shares.sum(0), np.array([np.average(X, 0, own) for own in shares.T])
    covariances = np.array([np.cov(X.T, aweights=own, bias=True) + floor * np.eye(X.shape[1]) for own in shares.T])
    return np.average(densities, 0, row_weights), counts / counts.sum(), means, constrained(covariances, counts, kind)
