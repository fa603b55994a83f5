"""Tools that act on the kernel's own rows."""
