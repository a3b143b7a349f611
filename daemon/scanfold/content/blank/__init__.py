"""Judging blank paper: whether a page may be dropped, and whether it has anything to read."""
