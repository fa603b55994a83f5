"""What people do to requests. Each action has committed by the time it returns."""
