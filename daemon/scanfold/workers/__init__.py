"""The processes that parse and read documents, so that a crash costs only one page or one file."""
