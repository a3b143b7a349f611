"""Putting results in the output folders, exactly once."""
