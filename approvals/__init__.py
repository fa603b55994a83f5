"""Rules, the gate, and what waits for a person."""
