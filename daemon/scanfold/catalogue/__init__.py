"""The search index: a private, disposable copy of the words in text/ and processed/."""
