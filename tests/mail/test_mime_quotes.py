import pytest

from davenport import html_to_text
from davenport_mail.mime import Layout, body_text, fold_quotes, parse_message, snippet
from tests.mail.corpus import reply_faults, samples

WROTE = "On Mon, 1 Feb 2027 at 09:00, Ann <ann@x.org> wrote:"
BLOCK = "From: Ann <ann@x.org>\nSent: Monday, 1 February 2027 09:00\nTo: Bo\nSubject: Plan"


def text_of(name, raw):
    if name.endswith(".html"):
        return html_to_text(raw.decode()).text
    if name.endswith(".txt"):
        raw = b"Content-Type: text/plain; charset=utf-8\n\n" + raw
    message = parse_message(raw)
    layout = Layout(body=message.layout.plain) if message.layout.plain else message.layout
    return body_text(layout, message.sections).text


def test_every_public_reply_loses_its_history_and_nothing_else(test_data):
    faults = {
        name: reply_faults(expected, fold_quotes(text_of(name, raw)))
        for name, raw, expected in samples(test_data, "replies")
    }
    assert len(faults) > 30
    assert {name: found for name, found in faults.items() if found} == {}


@pytest.mark.parametrize(
    ("text", "own"),
    [
        (f"Yes.\n\n{WROTE}\n> Coming?", "Yes."),
        (f"Yes.\n\n{WROTE}\n> Coming?\n\n--\nBo", "Yes.\n\n--\nBo"),
        (f"Yes.\n\n________________\n{BLOCK}\n\nComing?", "Yes."),
        (f"{WROTE}\n> One?\nYes.\n> Bye", f"{WROTE}\n> One?\nYes."),
        (f"Thanks.\n\n{WROTE}\n> ---- Forwarded message ----\n> Old", "Thanks."),
        (f"Thanks.\n\n{BLOCK}\n\n---- Forwarded message ----\nOld", "Thanks."),
        ("好的\n\n在 2027年2月1日 09:00，Ann <ann@x.org> 写道：\n> 来吗", "好的"),
    ],
)
def test_trailing_history_is_folded(text, own):
    assert fold_quotes(text, "Re: Plan") == own


@pytest.mark.parametrize(
    "text",
    [
        f"Hi,\n\n{WROTE}\n> {'a long statement ' * 4}ends\nno, it does not",
        f"Hi,\n\n{BLOCK}\n\n> One?\nYes.\n> Two?\nNo.",
        f"My answers are below, in red.\n\n{BLOCK}\n\nOne? Yes.",
        f"Look.\n\n---------- Forwarded message ---------\n{BLOCK}\n\nYes.\n\n{WROTE}\n> Coming?",
        "Look.\n\nBegin forwarded message:\n\n> From: Ann\n> The plan",
        "Look.\n\n> Begin forwarded message:\n>\n> From: Ann\n> The plan",
        f"{WROTE}\n> Nothing but a quote",
        "The contract says:\n\n> Rent is due monthly.",
        "Your trip\n\nFrom: Paris\nTo: Rome\nDate: 1 May 2027\n\nSeat 4A",
        "In 2019 she wrote:\n\nAll is well.",
    ],
)
def test_inline_answers_forwards_and_citations_stay(text):
    assert fold_quotes(text, "Plan") == text


@pytest.mark.parametrize("subject", ["FW: Plan", "Fwd: Re: Plan", "[team] WG: Plan", "Plan (fwd)"])
def test_a_forward_that_looks_like_a_reply_is_known_by_its_subject(subject):
    text = f"Look.\n\n{BLOCK}\n\nThe plan"
    assert fold_quotes(text, subject) == text


def test_a_snippet_is_the_start_of_the_writers_own_words():
    assert snippet(f"Yes,\ngladly.\n\n{WROTE}\n> Coming?") == "Yes, gladly."
    assert snippet("word " * 100, 12) == "word word w…"
