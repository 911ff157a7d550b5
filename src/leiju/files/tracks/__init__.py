"""GPS fixes from tables, GPX and PLT files."""
