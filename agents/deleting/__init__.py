"""Deleting a session: ``actions`` makes it vanish, and ``shredding`` then removes its rows."""
