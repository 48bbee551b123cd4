"""Drafts: new mail, replies and forwards that the person sends, or not, from their own program."""
