"""Keep a run's evidence in git, and hold a branch to it, with no agent and no network."""
