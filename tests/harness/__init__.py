"""Code that several test files share. docs/testing.md describes the formats that it reads."""
