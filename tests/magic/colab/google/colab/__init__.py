"""A stand-in for the two calls of Colab's that spawnfix makes, with the signatures and failures that its source shows.

The test plays the browser, through files in the folder that `BROWSER` names.
"""
