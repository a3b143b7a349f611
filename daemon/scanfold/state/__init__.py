"""The state folder: the records of arrivals and documents, the journal, and requests."""
