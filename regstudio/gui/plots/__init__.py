"""Draws charts on the screen. Nothing here knows any statistics."""
