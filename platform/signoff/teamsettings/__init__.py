"""The pages and the API through which a team is configured."""
