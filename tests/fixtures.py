"""Fixtures for tests of agents and approvals."""
