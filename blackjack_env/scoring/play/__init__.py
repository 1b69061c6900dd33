"""The score of play for a flat bet, beside basic strategy."""
