"""The text job: from comments or articles to named topics."""
