"""Turns bytes into cells and syntax trees, and changed cells back into bytes. It does no I/O."""
