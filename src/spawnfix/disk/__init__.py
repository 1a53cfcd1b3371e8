"""Holds all that touches the file system: finding files, reading them, and the one writer."""
