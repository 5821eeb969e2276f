"""The kinds of value that are no message."""
