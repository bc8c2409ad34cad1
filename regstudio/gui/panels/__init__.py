"""The parts of the window. Each sends edits to the document and redraws from its state."""
