"""Putting results in the output folders, exactly once. Start with `deliverer.py`."""
