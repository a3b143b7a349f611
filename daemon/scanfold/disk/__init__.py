"""Everything that touches the disk for keeps."""
