"""Tools that act outside the kernel's own rows."""
