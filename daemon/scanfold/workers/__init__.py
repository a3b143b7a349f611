"""Warm processes that do all the parsing, so that a crash, a hang or a memory blow-up costs one page or one file."""
