"""Tables of what libraries do. Nothing here looks at a program."""
