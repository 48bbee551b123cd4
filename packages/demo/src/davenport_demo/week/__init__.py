"""A week in the life of Nora Lindqvist, an architect. She and everyone she knows are invented.

Every date is relative to now. Domains end in `.example`, which is reserved.
"""
