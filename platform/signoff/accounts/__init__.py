"""Users, teams, roles, groups and API tokens."""
