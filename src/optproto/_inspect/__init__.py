"""Looking at a finished message: checking, comparing, reporting and describing it."""
