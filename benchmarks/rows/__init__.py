"""One file for each family of methods. Each has a list `ROWS`, and is found by being here."""
