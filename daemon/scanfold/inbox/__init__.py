"""Copying files from the inbox, and removing them after they have been delivered.

A file is copied and delivered as soon as it has stopped changing. It is removed only later, since
some scanners come back to a file to add pages.

`scheduler.py` lists the inbox (`listing.py`) and chooses the next action for each path, from
`tracker.py`, `moves.py` and `rules.py`. `actions.py` queues those actions, `handling.py` holds
their steps, and `files.py` opens, copies and deletes the files.
"""
