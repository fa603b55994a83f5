"""How long things are kept, and deleting a person's data."""
