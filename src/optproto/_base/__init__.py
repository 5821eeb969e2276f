"""What every layer speaks in: errors, findings, paths, spans, limits and wording."""
