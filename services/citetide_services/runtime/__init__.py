"""What every service shares: the worker loop, the Redis store, metrics and logs."""
