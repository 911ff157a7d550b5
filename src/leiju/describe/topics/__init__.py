"""What a group of texts is about: its name, keywords and quotes, and how it differs in other columns."""
