"""What looks across all of a repository's runs: their history, and what they left on disk."""
