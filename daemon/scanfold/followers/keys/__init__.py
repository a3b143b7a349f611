"""desk/: the files `Open.html`, each of which holds a key to the desk for those who can read it."""
