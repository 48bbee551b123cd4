"""The only code that talks to the mail server. `reader` cannot change anything; `writer` can."""
