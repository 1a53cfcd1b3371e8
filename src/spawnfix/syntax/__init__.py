"""What the text of one module says: its nodes, scopes, bindings and conditions. Nothing here knows a project."""
