"""to-check/: a web page for each file that somebody should look at. Start at follower.py."""
