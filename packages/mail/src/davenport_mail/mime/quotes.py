"""Fold the history that a reply repeats.

Only what trails the writer's last words goes. A quote that is answered, a forwarded message and a
message that is nothing but a quote all stay: keeping costs tokens, but dropping costs meaning.
"""

import re
from itertools import pairwise

_MAX_LINE = 400  # No program writes a longer introduction.
_WRAP_COLUMN = 72
_TOP_POST = 200  # Characters above a quote that show the answer to be there, and not inside it.
_SNIPPET_SOURCE = 1500

_WROTE = (
    "wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|kirjoitti|napisał"
    "|pisze|napsal|írta|yazdı|a scris|έγραψε|написал|написав|пишет"
    "|写道|寫道|작성|書きました|כתב|كتب"
)
_FROM = (
    "from|von|de|da|van|från|fra|lähettäjä|od|feladó|kimden|от|від|发件人|寄件者|差出人|보낸 사람"
)
_WHEN = (
    "sent|date|gesendet|datum|envoyé(?: le)?|enviad[oa](?: el| em)?|fecha|data|inviato|verzonden"
    "|skickat|sendt|dato|lähetetty|wysłano|odesláno|küldve|gönderildi|отправлено|дата|надіслано"
    "|发送时间|寄件日期|日期|送信日時|보낸 날짜"
)
_ABOUT = (
    "subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|emne|aihe|temat|předmět|tárgy"
    "|konu|тема|主题|主旨|件名|제목"
)
_ORIGINAL = (
    "original message|ursprüngliche nachricht|original-nachricht|message d.origine|mensaje original"
    "|mensagem original|messaggio originale|oorspronkelijk bericht|исходное сообщение|原始邮件"
)
_FORWARDED = (
    "forwarded (?:message|by)|weitergeleitete\\w? nachricht|message (?:transféré|réexpédié)"
    "|mensaje reenviado|mensagem (?:re)?encaminhada|messaggio inoltrato|doorgestuurd bericht"
    "|vidarebefordrat|videresendt|перес[ыл]+а\\w+ сообщение|转发的?邮件|転送"
)


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_LABEL = _pattern(rf"\*?(?:(?P<who>{_FROM})|(?P<when>{_WHEN})|(?P<what>{_ABOUT}))\s?\*?[:：]")
_SAYS_WROTE = _pattern(_WROTE)
_DATE = _pattern(r"\b(?:19|20)\d\d(?!\d)|\d[./-]\d\d?[./-]\d|\d:\d\d")
_ORIGINAL_RULE = _pattern(rf"[-_ ]{{2,}}+(?:{_ORIGINAL})[-_ ]*$")
_RULE = _pattern(r"\s*[-_=—]{5,}\s*$")
_FORWARD_MARK = _pattern(rf"[-_ ]{{2,}}+.{{0,12}}(?:{_FORWARDED})|.{{0,20}}(?:{_FORWARDED})\s?:$")
_FIELD_NAME = _pattern(r"\*?[\w-]{1,20}\s?[:：]")
_FORWARD_SUBJECT = _pattern(
    r"\s*(?:\[[^\]]*+\]\s*)*\[?(?:fwd?|wg|tr|rv|enc|i|doorst|vb|vl|pd|ilt|пересл|转发|轉寄|転送|전달)"
    r"\s?[:：]|.*\(fwd\)$"
)
_SIGNATURE = _pattern(r"--\s?$|_{10,}$|sent from my .{1,30}$")
# Outlook marks no quote, so answers written into one can be told only from the words above it.
_POINTS_BELOW = _pattern(
    r"\b(?:below|in-?line|in (?:red|blue|green|bold|caps)|fyi|forwarding|unten|ci-dessous|abajo"
    r"|abaixo|qui sotto|hieronder|nedan|ниже)\b"
)


def fold_quotes(text: str, subject: str = "") -> str:
    """The text without its trailing history; the same text if it has none."""
    if _FORWARD_SUBJECT.match(subject):
        return text
    lines = text.split("\n")
    own = _without_trailing_quote(lines[: _unmarked_history(lines)])
    if own == lines or _forwards(lines, own):
        return text
    return "\n".join(own).strip("\n") if any(map(_is_own, own)) else text


def snippet(text: str, length: int = 160) -> str:
    """How the writer's own words start, on one line."""
    lines = fold_quotes(text[:_SNIPPET_SOURCE]).split("\n")
    words = " ".join(" ".join([line for line in lines if not _is_quoted(line)] or lines).split())
    return words if len(words) <= length else words[: length - 1].rstrip() + "…"


def _is_quoted(line: str) -> bool:
    return line.startswith(">")


def _is_own(line: str) -> bool:
    return bool(line.strip()) and not _is_quoted(line)


def forwarded_part(text: str) -> str:
    """From the line on which any program announces a forward, with a header field below it."""
    lines = text.split("\n")
    filled = [(at, bare) for at, line in enumerate(lines) if (bare := line.strip("> "))]
    for (at, line), (_, below) in pairwise(filled):
        if _announces_forward(line) and _FIELD_NAME.match(below):
            return "\n".join(lines[at:])
    return ""


def _announces_forward(line: str) -> bool:
    return len(line) < _MAX_LINE and _FORWARD_MARK.match(line) is not None


def _forwards(lines: list[str], own: list[str]) -> bool:
    """Whether the writer announces a forward. Apple Mail does so on the quote's first line."""
    quote = next((line for line in lines[len(own) :] if line.strip("> ")), "")
    candidates = (line.strip("> ") for line in (*filter(_is_own, own), quote))
    return any(map(_announces_forward, candidates))


def _unmarked_history(lines: list[str]) -> int:
    """Where history starts that has an introduction but no `>`, or else the number of lines."""
    for index, line in enumerate(lines):
        if ":" not in line and "：" not in line:
            continue
        start, end = _header_block(lines, index) or _attribution(lines, index, sure=True) or (0, 0)
        following = next((line for line in lines[end : end + 6] if line.strip()), "")
        if end and not _is_quoted(following):
            points_below = any(
                _POINTS_BELOW.search(line) for line in filter(_is_own, lines[:start])
            )
            return len(lines) if points_below else start
    return len(lines)


def _header_block(lines: list[str], index: int) -> tuple[int, int] | None:
    """The span of the `From: … Sent: … Subject: …` that starts here, with the rule above it."""
    if not _LABEL.match(lines[index].lstrip()):
        return None
    labels: dict[str | None, int] = {}
    for number, line in enumerate(lines[index : index + 12], index):
        if label := _LABEL.match(line.lstrip()):
            labels.setdefault(label.lastgroup, number)
    start, announced = index, False
    for above in range(index - 1, max(index - 5, -1), -1):
        announced |= bool(_ORIGINAL_RULE.match(lines[above]))
        if lines[above].strip() and not (
            _ORIGINAL_RULE.match(lines[above]) or _RULE.match(lines[above])
        ):
            break
        start = above
    # A ticket or an itinerary also has a From and a Date, but no subject and no address.
    addressed = "who" in labels and "@" in lines[labels["who"]]
    if len(labels) < 3 and not (len(labels) == 2 and (addressed or announced)):
        return None
    end = max(labels.values()) + 1
    while end < min(len(lines), index + 12) and re.match(r"\*?\w+\s?:", lines[end]):
        end += 1
    return start, end


def _attribution(lines: list[str], index: int, *, sure: bool) -> tuple[int, int] | None:
    """The span of the `On …, … wrote:` that ends here, which may be wrapped.

    Above a `>` quote less evidence will do than where the words alone must be `sure`.
    """
    if not lines[index].rstrip().endswith((":", "：")) or lines[index].startswith("> "):
        return None
    for start in range(index, max(index - 3, -1), -1):
        words = " ".join(lines[start : index + 1])
        if not lines[start].strip() or len(words) > _MAX_LINE:
            break
        if _DATE.search(lines[start]):
            evidence = ("@" in words) + bool(_SAYS_WROTE.search(words))
            if evidence >= 1 + sure and not _is_quoted(lines[start]):
                return start, index + 1
    return (index, index + 1) if not sure and _SAYS_WROTE.search(lines[index][-30:]) else None


def _quoted_lines(lines: list[str]) -> list[bool]:
    """Which lines are quoted, counting those that lost their `>` when a gateway wrapped them."""
    quoted = [_is_quoted(line) for line in lines]
    above = "\n".join(lines[: quoted.index(True)]) if True in quoted else ""
    if len(above) < _TOP_POST or _POINTS_BELOW.search(above):
        return quoted
    return [
        _is_quoted(line) or _is_overflow(previous, line)
        for previous, line in pairwise(["", *lines])
    ]


def _is_overflow(previous: str, line: str) -> bool:
    return (
        _is_quoted(previous)
        and not previous.endswith("?")
        and line[:1].islower()
        and len(previous) < _WRAP_COLUMN + 8
        and len(f"{previous} {line.split()[0]}") >= _WRAP_COLUMN
    )


def _without_trailing_quote(lines: list[str]) -> list[str]:
    quoted = _quoted_lines(lines)
    end = next((index + 1 for index in reversed(range(len(lines))) if quoted[index]), 0)
    after = [line for line in lines[end:] if line.strip()]
    if not end or (after and not _SIGNATURE.match(after[0])):
        return lines
    start = end
    while start and (quoted[start - 1] or not lines[start - 1].strip()):
        start -= 1
    # A wrapped introduction can leave its closing `>:` on a line of its own.
    last = start if lines[start].rstrip() == ">:" else start - 1
    if last >= 0 and (introduction := _introduction(lines, last)) is not None:
        start = introduction
    elif last >= 0 and lines[last].rstrip().endswith(":"):
        return lines  # The writer's own sentence leads into it.
    return "\n".join(lines[:start]).rstrip().split("\n") + (lines[end:] if after else [])


def _introduction(lines: list[str], last: int) -> int | None:
    """Where the introduction starts that ends on this line."""
    if attribution := _attribution(lines, last, sure=False):
        return attribution[0]
    blocks = (_header_block(lines, index) for index in range(max(last - 10, 0), last))
    return next((block[0] for block in blocks if block and block[1] == last + 1), None)
