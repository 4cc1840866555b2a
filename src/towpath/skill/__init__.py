"""Teach the agent that somebody already uses to start, follow and answer runs."""
