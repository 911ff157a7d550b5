"""The page, and its wording in English and Chinese."""
