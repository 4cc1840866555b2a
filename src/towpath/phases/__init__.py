"""What happens in a run. A phase reads top to bottom, and is played again from its recorded steps."""
