"""The public mail samples, and what reading them must give."""

import json
import re


def samples(test_data, kind):
    """(name, bytes, expectation) for each file of one kind. The expectation may be None."""
    folder = test_data / "formats"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    return [
        (name.partition("/")[2], (folder / name).read_bytes(), entry["expected"])
        for name, entry in expected.items()
        if name.startswith(f"{kind}/")
    ]


def collapsed(text):
    return " ".join(text.split())


def mail_faults(expected, subject, sender, body, names):
    if expected is None:
        return []
    faults = [
        f"lacks {word!r}" for word in expected["body_contains"] if word not in collapsed(body)
    ]
    if collapsed(expected["subject"]) != subject:
        faults.append(f"subject {subject!r}")
    if (expected["from"] or "").lower() != sender.lower():
        faults.append(f"from {sender!r}")
    required = [name for name in names if name not in expected.get("optional_attachments", ())]
    if expected["attachments"] is not None and sorted(required) != sorted(expected["attachments"]):
        faults.append(f"attachments {names}")
    return faults


def reply_faults(expected, text):
    def has(words):
        return re.search(rf"\b{re.escape(words)}\b", collapsed(text))

    lost = [f"lost {words!r}" for words in expected["stay"] if not has(words)]
    return lost + [f"kept {words!r}" for words in expected["gone"] if has(words)]
