"""What each release offered and stored, and tests that hold the present code to it."""
