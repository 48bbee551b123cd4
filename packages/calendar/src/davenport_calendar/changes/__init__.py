"""What a write would do, described as a Change. Core confirms it and carries it out."""
