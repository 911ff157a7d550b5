"""Back ends for the questions of density clustering, which `interface` lists."""
