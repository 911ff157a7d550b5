"""Questions about the rows within a radius: by a sorted grid, or by tiles that a kd-tree and a screen thin out."""
