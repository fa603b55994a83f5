"""The cost of an agent round, beside other durable agent frameworks."""
