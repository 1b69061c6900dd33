"""The environments: each is a game, behind a single and a vector interface that all games share."""
