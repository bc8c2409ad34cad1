"""What any layer may tell the user: errors, notes and progress."""
