"""What a shell line would run, read and write, as far as its text can tell."""
