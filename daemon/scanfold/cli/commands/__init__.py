"""Each command's arguments and help. Its own module is imported only when it runs."""
