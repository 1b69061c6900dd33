"""Learners on Stable-Baselines3."""
