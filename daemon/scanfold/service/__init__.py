"""The supervisor: it owns the folders and the workers, and says what happens. It parses no PDF."""
