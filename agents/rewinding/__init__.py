"""Taking a session back to before one of its turns: the conversation, its files, or both."""
