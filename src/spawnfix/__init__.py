"""Finds and fixes what breaks when notebooks and scripts start processes."""

__version__ = "0.1.0"
