"""What is in a document. This package works on files and pixels, and knows no daemon."""
