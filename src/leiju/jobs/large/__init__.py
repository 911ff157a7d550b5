"""Tables too large for memory: the job is done on a sample, and then all rows are read block by block."""
