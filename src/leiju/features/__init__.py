"""From typed columns to the matrix that is clustered."""
