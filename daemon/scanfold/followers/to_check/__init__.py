"""to-check/: one page for each document that somebody should look at."""
