"""Small formats that several apps read or write."""
