"""The changes that several rules make, and the terms in which a rule offers or refuses one."""
