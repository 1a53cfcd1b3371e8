"""Facts about a script whose children import it again: what its guard hides, and what may leave the guard."""
