"""Real processes under load, on loopback."""
