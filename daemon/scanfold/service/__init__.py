"""The supervisor: it owns the folders and the workers, and tells the world what happens. It parses no PDF."""
