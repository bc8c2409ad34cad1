"""From a table and a request to a finished fit."""
