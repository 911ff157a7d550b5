"""Top-down clustering."""
