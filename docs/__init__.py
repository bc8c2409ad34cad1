"""The manual, which the Help window shows."""
