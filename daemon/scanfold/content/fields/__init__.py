"""Finding a document's date, sender, number and total. extract.py shows the order of sources."""
