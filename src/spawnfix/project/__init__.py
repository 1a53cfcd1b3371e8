"""Which modules a document can see, and the ways in which its code is run."""
