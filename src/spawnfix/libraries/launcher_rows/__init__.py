"""The calls that start processes, one row each, by the kind of library."""
