"""Reads pages on other machines through Dask, which is imported only if cluster.address is set."""
