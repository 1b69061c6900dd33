"""The game with players and chips."""
