"""Where vehicles stop, and which routes they repeat."""
