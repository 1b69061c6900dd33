"""Plumbing that knows nothing of blackjack."""
