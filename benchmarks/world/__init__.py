"""An invented person's mail, contacts and events, with the right answers to questions about them.

The same seed gives the same world, laid around the day on which it is made.
"""

from dataclasses import dataclass
from random import Random

from benchmarks.world.agenda import Agenda
from benchmarks.world.book import Book
from benchmarks.world.mailbox import Mailbox


@dataclass(frozen=True)
class Size:
    messages: int
    cards: int
    events: int
    logins: int
    seed: int


SIZES = {
    "tiny": Size(60, 60, 60, 20, seed=1),
    "standard": Size(20_000, 2_000, 3_000, 500, seed=1),
    "tenfold": Size(200_000, 20_000, 30_000, 5_000, seed=2),
}


class World:
    def __init__(self, size, address):
        chance = Random(size.seed)
        self.size = size
        self.book = Book(chance, size.cards)
        self.agenda = Agenda(chance, size.events)
        self.mailbox = Mailbox(chance, size.messages, self.book.people, address)
