"""Exact values for any rules and any shoe."""
