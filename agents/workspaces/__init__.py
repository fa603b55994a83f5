"""The folders in which agents work for a user."""
