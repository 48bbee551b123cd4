"""Search as people type: the tokens that a card is filed under, and those a query asks for."""
