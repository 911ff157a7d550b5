"""Back ends for rows in partitions: the local back end answers for each, and the answers are combined here."""
