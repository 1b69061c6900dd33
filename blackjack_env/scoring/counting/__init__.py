"""The score of bets and play together."""
