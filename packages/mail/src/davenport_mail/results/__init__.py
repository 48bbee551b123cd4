"""What the tools return, one module for each area."""
