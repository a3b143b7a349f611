"""Reading a page: from pixels to words with their places."""
