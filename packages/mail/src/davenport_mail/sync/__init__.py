"""Keeps the mirror true: `check` before each read, `fill` in the background, `load` for both."""
