"""What a team's rules say about a call. Nothing here writes."""
