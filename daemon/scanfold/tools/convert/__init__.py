"""Back-files: making an archive searchable where it lies, with no inbox."""
