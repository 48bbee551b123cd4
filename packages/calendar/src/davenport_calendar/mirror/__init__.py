"""The calendar tables of the mirror, and all SQL on them."""
