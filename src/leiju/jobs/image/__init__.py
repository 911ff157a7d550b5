"""The segments or the palette of a picture."""
