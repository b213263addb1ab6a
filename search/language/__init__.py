"""From what a user types to a plan, and back."""
