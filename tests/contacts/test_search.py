"""Search as people type, on the mirror's own tables."""

from types import SimpleNamespace

import pytest
import sqlcipher3
from hypothesis import given
from hypothesis import strategies as st

from davenport import InvalidInput, Paging
from davenport_contacts.mirror import index, listing
from davenport_contacts.search.query import plan
from davenport_dav.mirror import SCHEMA
from tests.contacts.cards import card

CARDS = [
    card("Jürgen Müller", "TEL:+49 (0)30 1234567", "ORG:Nordlicht GmbH", "TITLE:Buyer"),
    card("Petra Mueller", "TEL:040 / 765 43 21"),
    card("Sam Miller", "TEL:(650) 555-0142 x12", "EMAIL:sam@acme.example", "NICKNAME:Sunny"),
    card("Samuel Adeyemi", "TEL:+44 30 1234567", "EMAIL:sam@acme.example.net"),
    card("Ann Lee", "EMAIL:lee.ann+club@mail.example", "NOTE:Plumber\\, gate code 4471"),
    card("Ann Leeson", "TEL:8 (912) 345-67-89"),
    card("Annabel Cho", "TEL:+39 06 6982 1234"),
    card("Bo Ek", "ORG:Ann Arbor Books", "CATEGORIES:Choir,Neighbours"),
    card("Siobhán O’Brien-Walsh"),
    card("Ilka Sørvig"),
    card("Łukasz Großmann"),
    card("Kees van der Berg", "N:van der Berg;Kees;;;"),
    card("Mum", "N:Goldschmidt;Ruth;;;"),
    card(
        "田中 太郎",
        "N:田中;太郎;;;",
        "X-PHONETIC-LAST-NAME:タナカ",
        "ORG:東京国際空港ターミナル株式会社",
    ),
    card("王小明"),
    card("김민준"),
    card("Дмитрий Соколов"),
    card("مُحَمَّد علي"),
    card("Studio 54"),
    card("❤️"),
    card("Müller family", "X-ADDRESSBOOKSERVER-KIND:group"),
]


@pytest.fixture(scope="module")
def search():
    db = sqlcipher3.connect(":memory:")
    db.executescript(SCHEMA + index.SCHEMA)
    for row, data in enumerate(CARDS, 1):
        db.execute(
            "INSERT INTO dav_items (row, id, collection, href, modified, need)"
            " VALUES (?, ?, 'book', '', 0, 0)",
            (row, f"id{row}"),
        )
        index.insert(db, row, index.prepare(data))
    scope = SimpleNamespace(sql="dav_items.collection = 'book'", collections={})

    def search(query, *fields, paging=Paging()):  # noqa: B008
        return listing.matching(db, scope, paging, plan(query, fields))

    yield search
    db.close()


def found(rows):
    return [row.summary.formatted_name for row in rows.rows]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("müller jürgen", ["Jürgen Müller"]),
        ("MULLER, J.", ["Jürgen Müller"]),
        ("Muller", ["Jürgen Müller"]),
        ("Mueller", ["Jürgen Müller", "Petra Mueller"]),
        ("Mu\u0308ller", ["Jürgen Müller", "Petra Mueller"]),
        ("juergen muller", ["Jürgen Müller"]),
        ("jürgen nordlicht", ["Jürgen Müller"]),
        ("ann", ["Ann Lee", "Ann Leeson", "Annabel Cho", "Bo Ek"]),
        ("lee ann", ["Ann Lee", "Ann Leeson"]),
        ("annlee", ["Ann Lee"]),
        ("sunny", ["Sam Miller"]),
        ("siobhan o'brien", ["Siobhán O’Brien-Walsh"]),
        ("walsh", ["Siobhán O’Brien-Walsh"]),
        ("obrien", ["Siobhán O’Brien-Walsh"]),
        ("sorvig", ["Ilka Sørvig"]),
        ("soervig", ["Ilka Sørvig"]),
        ("lukasz grossmann", ["Łukasz Großmann"]),
        ("vanderberg", ["Kees van der Berg"]),
        ("ruth", ["Mum"]),
        ("田中太郎", ["田中 太郎"]),
        ("太郎 田中", ["田中 太郎"]),
        ("たなか", ["田中 太郎"]),
        ("国際空港ターミナル", ["田中 太郎"]),
        ("小明", ["王小明"]),
        ("王", ["王小明"]),
        ("민준", ["김민준"]),
        ("СОКОЛ", ["Дмитрий Соколов"]),
        ("محمد", ["مُحَمَّد علي"]),
        ("studio 54", ["Studio 54"]),
        ("❤", ["❤️"]),
        ("SAM@acme.example", ["Sam Miller", "Samuel Adeyemi"]),
        ("Ann <lee.ann+club@mail.example>", ["Ann Lee"]),
        ("@mail.example", ["Ann Lee"]),
        ("acme", ["Sam Miller", "Samuel Adeyemi"]),
        ("+49 30 1234567", ["Jürgen Müller"]),
        ("0049-30-123 45 67", ["Jürgen Müller"]),
        ("\u202a+49\u00a030\u20111234567\u202c", ["Jürgen Müller"]),
        ("011 49 30 1234567", ["Jürgen Müller"]),
        ("49301234567", ["Jürgen Müller"]),
        ("030 1234567", ["Jürgen Müller", "Samuel Adeyemi"]),
        ("(030) 123", ["Jürgen Müller", "Samuel Adeyemi"]),
        ("samuel 4567", ["Samuel Adeyemi"]),
        ("+49 40 7654321", ["Petra Mueller"]),
        ("０４０７６５４３２１", ["Petra Mueller"]),
        ("tel:+1-650-555-0142", ["Sam Miller"]),
        ("1 650 555 0142", ["Sam Miller"]),
        ("650.555.0142 ext. 9", ["Sam Miller"]),
        ("+7 912 345 67 89", ["Ann Leeson"]),
        ("06 69821234", ["Annabel Cho"]),
    ],
)
def test_people_are_found_as_they_are_typed_best_first(search, query, expected):
    rows = search(query)
    assert (found(rows), rows.total, rows.approximate) == (expected, len(expected), False)


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("Adeyami", "Samuel Adeyemi"),
        ("Adeymi", "Samuel Adeyemi"),
        ("Addeyemi", "Samuel Adeyemi"),
        ("dAeyemi", "Samuel Adeyemi"),
        ("Sam Muller", "Sam Miller"),
        ("Goldshcm", "Mum"),
        ("schmidt", "Mum"),
        ("Саколов", "Дмитрий Соколов"),
    ],
)
def test_a_near_miss_is_offered_only_when_nothing_matches(search, query, name):
    rows = search(query)
    assert (found(rows), rows.approximate) == ([name], True)


@pytest.mark.parametrize(
    "query", ["Odeyami", "+33 30 1234567", "030 1234568", "pam@acme.example", "plumber", "*", " "]
)
def test_what_is_somebody_elses_is_not_found(search, query):
    assert found(search(query)) == []


def test_fields_choose_where_to_look(search):
    assert found(search("plumber 4471", "NOTE")) == ["Ann Lee"]
    assert found(search("choir", "CATEGORIES", "TITLE")) == ["Bo Ek"]
    assert found(search("ann", "ORG")) == ["Bo Ek"]
    assert found(search("1234567", "FN")) == []


def test_pages_run_on_through_the_kinds_of_match(search):
    seen, after = [], None
    while rows := search("ann", paging=Paging(1, after)).rows:
        seen.append(rows[0].summary.formatted_name)
        after = rows[0].key
    assert seen == found(search("ann"))


def test_too_many_words_are_refused():
    with pytest.raises(InvalidInput, match="at most 16 words"):
        plan(" ".join("abcdefghijklmnopq"))


@given(st.text(max_size=15) | st.text("\"'*^:(){}-+@~=#$_. \0²٣0179ANDORT田ü", max_size=15))
def test_no_query_is_read_as_syntax(search, query):
    rows = search(query)
    assert rows.total == len(rows.rows)
