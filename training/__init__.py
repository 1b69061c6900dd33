"""The ``blackjack`` command: training runs, comparisons, reports and benchmark sweeps."""
