"""A run with no plan in advance: a manager hands out work as it learns."""
