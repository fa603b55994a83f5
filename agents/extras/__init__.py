"""What a calling program adds to a session or to a turn: a label, context, tools of its own."""
