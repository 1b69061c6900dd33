"""A fixed protocol for comparing agents."""
