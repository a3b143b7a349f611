"""`scanfold forget`: finding every copy of a document by its checksum, and removing them all."""
