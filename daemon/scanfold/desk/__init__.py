"""The desk: the web pages on which people find, check and correct documents.

It runs in a process of its own (main.py). app.py lets a request in, and rights.py decides what its
keys allow. Each page has a module and a template. What a page does is done by tools/.
"""
