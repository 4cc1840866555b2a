"""Deterministic tests of what a range of commits holds. One file a guard."""
