"""vCard 2.1, 3 and 4, as pure functions of a card's lines."""
