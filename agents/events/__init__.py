"""How clients learn what happens in a session: stored events, pushes, and snapshots."""
