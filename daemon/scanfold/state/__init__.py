"""What the state folder remembers: arrivals, their plans and documents, and the journal."""
