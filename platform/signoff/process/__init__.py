"""The life of a process: how it starts, what it runs meanwhile, and how it stops."""
