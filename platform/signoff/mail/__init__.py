"""Email: the operator's server, and sending through it."""
