"""Forgetting a document: finding every copy by its checksum, and removing them all."""
