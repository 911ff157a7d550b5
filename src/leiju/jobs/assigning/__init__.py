"""Saved models of tables: what they hold, and how they label new rows."""
