"""Races against the peers. Run `python -m benchmarks --help`; docs/speed.md gives the method and the results."""
