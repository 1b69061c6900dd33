"""How well a policy plays, with an honest error."""
