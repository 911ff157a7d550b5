"""How each family of methods finds its segments, and chooses whatever setting was left open."""
