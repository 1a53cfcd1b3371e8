# (the helper)
