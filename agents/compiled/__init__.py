"""Learners that are compiled on the engine."""
