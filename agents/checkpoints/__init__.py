"""What the file tools replaced, kept so that a rewind can put it back."""
