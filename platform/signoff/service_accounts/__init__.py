"""Members that are programs. They cannot sign in, and act only through tokens."""
