"""Requests that wait for a person: their life, their deadlines, and who sees them."""
