"""The dashboard: a door beside the command line, to every run on this machine."""
