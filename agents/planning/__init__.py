"""Plan mode: the agent only reads, and writes a plan that people approve before it acts."""
