"""Warm processes that do all the parsing, so that a crash or a hang costs one page or one file."""
