"""Replacing the site's keys while it serves."""
