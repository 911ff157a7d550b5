"""The back end for rows in memory, on this machine's cores."""
