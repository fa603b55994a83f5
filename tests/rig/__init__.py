"""Real databases, servers, processes and browsers for the tests."""
