"""Reads shell code that may start processes: its syntax tree, and the commands that it would run."""
