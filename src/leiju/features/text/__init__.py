"""From texts to words, terms and vectors."""
