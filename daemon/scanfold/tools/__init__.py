"""The logic of the commands that are not the daemon: convert, forget, retry, doctor and others."""
