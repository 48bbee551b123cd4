"""Nora's vault, with one reused, one breached and one old password for an audit to find."""

from dataclasses import dataclass

from davenport_demo.week.people import NORA


@dataclass(frozen=True)
class Login:
    label: str
    url: str
    password: str
    folder: str
    age_in_days: int
    username: str = NORA.email


FOLDERS = _STUDIO, _HOME = "Studio", "Home"
BREACHED = "password123"
_REUSED = "demo-birch-harbour-52"

LOGINS = (
    Login("Building office portal", "https://bauamt.example", "demo-slate-wren-17", _STUDIO, 40),
    Login("Plan server", "https://plans.halde.example", "demo-gable-moss-83", _STUDIO, 12, "nora"),
    Login("Material library", "https://materials.example", _REUSED, _STUDIO, 200),
    Login("Nordbahn", "https://nordbahn.example", _REUSED, _HOME, 310),
    Login("Spree Bank", "https://spreebank.example", "demo-otter-quay-64", _HOME, 1500, "4471902"),
    Login("Choir forum", "https://choir.example", BREACHED, _HOME, 700, "nora_alto"),
)
