"""Generated programs must compute the same under spawn, once fixed, as they do under fork as written."""
