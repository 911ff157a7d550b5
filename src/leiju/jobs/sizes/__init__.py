"""A size chart from body measurements."""
