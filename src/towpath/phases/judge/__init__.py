"""Decide whether a patch may land, from our own checks and an independent review."""
