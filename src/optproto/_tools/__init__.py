"""The command and its tools. A program that builds, loads and sends options imports none."""
