"""The passes of a hidden Markov model along its sequences."""
