"""A team's configuration as one YAML file, and the one way to save any entry of it."""
