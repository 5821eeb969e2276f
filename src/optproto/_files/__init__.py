"""Files: their formats, and loading and saving on top of those."""
