"""A document's text, for `scanfold text` and output.text_file."""
