"""The routes of schedules and triggers, and the address at which a trigger takes deliveries."""
