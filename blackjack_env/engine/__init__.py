"""The rules of play, written once as compiled functions over a table record."""
