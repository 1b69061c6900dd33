"""Whatever a user brings, as one kind of policy, and running it at tables."""
