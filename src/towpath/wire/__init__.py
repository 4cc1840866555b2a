"""How tools are called. It starts with every turn, so it imports the standard library alone."""
