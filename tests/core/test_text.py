import pytest
from hypothesis import given
from hypothesis import strategies as st

from davenport import digest, excerpt, fold


@pytest.mark.parametrize(
    ("text", "folded"),
    [("MÜLLER", "muller"), ("Straße", "strasse"), ("Łódź", "lodz"), ("한국 ガ", "한국 ガ")],
)
def test_folding_drops_case_and_accents_but_keeps_syllables(text, folded):
    assert fold(text) == folded


@given(st.text("ab \n", max_size=300), st.integers(1, 50))
def test_excerpts_join_to_the_whole_text(text, size):
    pieces, offset = [], 0
    while offset is not None:
        page = excerpt(text, offset, size)
        pieces.append(page.text)
        offset = page.next_offset
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= size


def test_ids_stay_the_same_between_releases():
    assert digest("mail", "imap.example.test", "sam", length=12) == "zjrixsmyjshj"
