"""Edits as pure functions: a document in, a document out, and no line touched but the named."""
