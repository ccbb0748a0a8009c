"""Events in, GitHub made to match a report. The service calls `events` and `entry`."""
