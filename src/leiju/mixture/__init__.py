"""Models with hidden variables: mixtures, hidden Markov models and topics."""
