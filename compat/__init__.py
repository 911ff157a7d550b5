"""The peers' own test suites, run against leiju. See `make compat`."""
