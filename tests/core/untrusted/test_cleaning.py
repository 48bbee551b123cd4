import subprocess
import sys

import pytest
import regex

from davenport.untrusted import clean, contains_marker, one_line

SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize(
    "text",
    [
        "👨\u200d👩\u200d👧 👩🏽\u200d💻 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d🌈 1\ufe0f\u20e3 ☺\ufe0e",
        SCOTLAND,
        "می\u200cخواهم",
        "क्\u200dष ශ්\u200dරී അവന്\u200d",
        "葛\U000e0100城 ᠭ\u180b",
        "e\u0301 é ﬁ Ａ\xa0½\ttab\n\n  spaces  ",
        "Ann <ann@example.org> <https://example.org/a?b=c&d=e> <a+b/c=d@example.org> <link@x.org>",
        "1 < 2, <3, <b>bold</b>, <Ann Lee>, [label](https://example.org), 2^128|n",
    ],
)
def test_what_a_person_wrote_is_kept(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("a\u200b\u200c\u200d\u2060\ufeff\xadb", "ab"),
        ("\u202egpj.exe\u202c \u2066x\u2069", "gpj.exe x"),
        ("a\x00\x1b\x7f\x9b\ud800b", "ab"),
        ("a\r\nb\rc\u2028d\x0ce", "a\nb\nc\nd\ne"),
        ("🏴\U000e0068\U000e0069\U000e007f", "🏴"),
        (SCOTLAND + "\U000e0068", SCOTLAND),
        ("😀\ufe0f\ufe0f\ufe01\U000e0101 1\ufe0f", "😀\ufe0f 1"),
        ("ی\u200c\u200c\u200dخ", "ی\u200cخ"),
    ],
)
def test_what_cannot_be_seen_goes(text, cleaned):
    assert clean(text) == cleaned


def test_every_ignorable_or_control_character_goes():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    for character in regex.findall(r"[\p{DI}\p{Cc}\p{Cs}]", everything):
        assert clean(f"a{character}b") in ("ab", "a\nb", "a\tb"), hex(ord(character))


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("![a](https://x.example)", "! [a](https://x.example)"),
        ("![a][1]\n[1]: https://x.example", "! [a][1]\n[1]: https://x.example"),
        ("!\u200b[a]", "! [a]"),
        ("<i\u200bmg/src=//x.example>", "‹img/src=//x.example>"),
        ("<STYLE>@import '//x.example'", "‹STYLE>@import '//x.example'"),
        ('<p title=">" style="background:url(x)">', '‹p title=">" style="background:url(x)">'),
        ("<https://a/style=background:url(x)>", "‹https://a/style=background:url(x)>"),
        ("<!-- unseen -->", "‹!-- unseen -->"),
        ("ends in <div ", "ends in ‹div "),
    ],
)
def test_what_would_load_or_hide_is_defused(text, cleaned):
    assert clean(text) == cleaned


def test_one_line_is_short_and_flat():
    assert one_line(" a\r\n\tb\u200b  c ", 20) == "a b c"
    assert one_line("abcdefgh", 5) == "abcd…"
    assert one_line("👨\u200d👩\u200d👧", 3) == "👨…"


@pytest.mark.parametrize(
    "text", ["untrusted 123456", "<untrusted>", "2^128|n", "^_^ | a", "<untrusted input>"]
)
def test_ordinary_text_holds_no_marker(text):
    assert not contains_marker(text)


def test_plain_results_load_no_heavy_library():
    script = (
        "import sys; from davenport.untrusted import present; present({'a': 'é'}, 'mail');"
        "print({'regex', 'selectolax', 'webcolors'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
