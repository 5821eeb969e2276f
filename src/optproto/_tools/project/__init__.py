"""A repository of configs: its project file, its schemas, and the type of each file in it.

The command line and the language server both start here. A program's `load` never does.
"""
