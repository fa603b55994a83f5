"""Notes that outlast a session. See docs/memory.md."""
