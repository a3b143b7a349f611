"""Each command's arguments and help.

A command imports what it needs only when it runs. If it prints more than a few lines, the code for
that is in a module of its own, one folder up.
"""
