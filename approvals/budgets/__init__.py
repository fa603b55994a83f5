"""Limits on tokens and money."""
