"""A person's list of sessions: its order, what they pin and archive, and searching it."""
