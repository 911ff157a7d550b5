"""Back ends hold the rows and answer bulk questions about them. None owns a convergence loop."""
