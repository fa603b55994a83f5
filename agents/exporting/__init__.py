"""A whole session as a file, written piece by piece so that its size costs no memory."""
