"""Generated notebooks, run under fork as written and under spawn once fixed. The two must compute the same."""
