"""Pages that take the place of the plots when they are asked for."""
