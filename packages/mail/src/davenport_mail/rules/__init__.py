"""Rules that flag new mail, or draft a fixed reply to it, while nobody is there."""
