"""Working with files and folders: durable writes, deleting, names, walking, and permissions.

`durable.py` lists every place that deletes a user's file. `access.py` says who may read a file that
we write, and `readers.py` whether one document's readers may be told of another.
"""
