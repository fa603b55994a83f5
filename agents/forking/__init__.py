"""Starting a new session from a copy of another's history, up to one of its turns."""
