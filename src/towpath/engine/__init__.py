"""The steps that phases are made of: turns, checks and decisions, each recorded once under its key."""
