"""The files that import TensorFlow. Nothing imports them until options are handed over."""
