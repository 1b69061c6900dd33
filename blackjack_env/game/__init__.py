"""Cards, hands and rules, in plain Python."""
