"""How Signoff connects to its database and its cache."""
