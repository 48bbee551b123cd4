"""Changes to mail. `steps` are what core applies; the other modules plan them, and only read."""
