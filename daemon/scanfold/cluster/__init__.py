"""Reading pages on other machines, through Dask. Nothing here is imported without an address."""
