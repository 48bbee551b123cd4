"""The fuzz targets without the fuzzer: what it once found, and seeded changes to its seeds."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz import targets

FINDINGS = sorted((Path(__file__).parent / "findings").glob("*/*"))


@st.composite
def mutations(draw, target):
    data = draw(st.sampled_from(target.SEEDS))
    pieces = st.sampled_from(target.WORDS) | st.binary(max_size=3)
    for at, cut, piece in draw(
        st.lists(st.tuples(st.integers(0, len(data)), st.integers(0, 8), pieces), max_size=8)
    ):
        data = data[:at] + piece + data[at + cut :]
    return data


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_what_once_broke_a_parser_no_longer_does(path):
    targets.load(path.parent.name).check(path.read_bytes())


@pytest.mark.parametrize("name", targets.NAMES)
def test_a_parser_keeps_its_invariants_on_damaged_input(name):
    target = targets.load(name)
    settings(max_examples=200)(given(mutations(target))(target.check))()
