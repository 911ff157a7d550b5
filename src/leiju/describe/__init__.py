"""What the clusters are like, as plain data: profiles, names, rules, typical and unusual rows, and a map."""
