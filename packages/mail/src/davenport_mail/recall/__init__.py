"""Ranked search by meaning, on the person's own machine.

A message passes through the stages of `store.Stage`, each of which improves its ranking. Only
`words.py` and `store.py` work without the `recall` extra.
"""
