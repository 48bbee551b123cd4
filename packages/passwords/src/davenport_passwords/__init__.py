"""A Nextcloud Passwords vault."""
