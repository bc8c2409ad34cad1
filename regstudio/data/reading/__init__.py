"""From the bytes of a file to the cells of the table in it. `data.readers` is the way in."""
