"""A notebook that is open and has a kernel: what to show of its fix, and what to run after it."""
