"""Which research area a paper belongs to."""
