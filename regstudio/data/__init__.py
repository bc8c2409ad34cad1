"""Tables, and reading them from files as people save them."""
