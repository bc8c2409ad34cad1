"""The document: an immutable project, the edits that make a new one, and their history."""
