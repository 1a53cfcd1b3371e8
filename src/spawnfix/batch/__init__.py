"""Checks or fixes many files, for the command line and the API."""
