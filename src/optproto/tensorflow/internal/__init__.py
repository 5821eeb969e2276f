"""The private schema through which SavedModels are read."""
