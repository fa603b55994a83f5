"""Letting teammates read a session, or take part in it."""
