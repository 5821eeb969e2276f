"""The Python classes: their base, how they are made, and how they are found by name."""
