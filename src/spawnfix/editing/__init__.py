"""Holds the rewrites that codemods share. Each returns edits, and changes nothing itself."""
