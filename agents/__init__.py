"""Players: fixed baselines and learners."""
