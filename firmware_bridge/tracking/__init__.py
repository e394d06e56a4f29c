"""What the device dialects share: they name a value, and these modules tell whether it is news."""
