"""Telling other systems of a team's events, by signed HTTP requests."""
