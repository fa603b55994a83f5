"""Where the time of one turn went."""
