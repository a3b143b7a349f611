"""Reading pages on other machines, through Dask, which is not imported without an address."""
