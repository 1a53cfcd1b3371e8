"""Bytes to cells and back, and cells to syntax trees, without moving a position."""
