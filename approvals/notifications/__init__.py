"""Tells people and chat channels what waits in the inbox."""
