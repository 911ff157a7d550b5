"""Tables in and out: a source becomes a grid of text, the grid a table, and the table typed columns."""
