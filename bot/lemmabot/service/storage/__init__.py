"""What the service keeps: its database, caches and spending."""
