"""A stack of paper: its separator sheets and blank pages, and the documents that it becomes."""
