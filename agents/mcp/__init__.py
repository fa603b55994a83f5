"""Tools from MCP servers. Only ``connection`` and ``transports`` import the client library."""
