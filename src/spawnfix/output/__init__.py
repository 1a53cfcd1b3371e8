"""Findings and changes as text, for people and for machines. Nothing here does I/O."""
