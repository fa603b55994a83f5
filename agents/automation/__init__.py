"""Schedules and triggers: agents that start by the clock, or on a signed request."""
