"""All that ``agents`` and ``training`` build on, besides the public names and ``sb3``."""
