"""The catalogue: where each document lies now, what belongs to it, and its words.

It is one SQLite file that can be deleted. `update.py` builds it from the journal, the reports and
the output folders. Nothing in this package changes a file outside the state folder.
"""
