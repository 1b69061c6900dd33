"""Measurements of speed, correctness and learning that take too long for the tests."""
