"""Turning inbox files and requests into jobs: pairing halves, continued scans and retries."""
