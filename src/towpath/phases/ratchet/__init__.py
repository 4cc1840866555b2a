"""A ratchet for prompts: a project's own templates, cases, and the trial of a candidate over them."""
