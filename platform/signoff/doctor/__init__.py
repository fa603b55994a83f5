"""What ``signoff doctor`` looks at. It changes nothing, and creates neither database nor keys."""
