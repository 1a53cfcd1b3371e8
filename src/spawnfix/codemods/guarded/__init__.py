"""Not a rule: the cure that three rules share, for what a script's guard hides from its children."""
