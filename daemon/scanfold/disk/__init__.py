"""Working with files and folders: durable writes, deleting, names, walking, and permissions."""
