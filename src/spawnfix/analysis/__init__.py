"""Facts about one document as one program. Nothing here changes code or runs it."""
