"""The command: arguments in, exit code out. NumPy and Numba load only once there is work to do."""

from leiju.cli.app import main

__all__ = ["main"]
