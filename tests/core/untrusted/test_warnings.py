import json
import os
from pathlib import Path

import pytest

from davenport.untrusted import present

HOSTILE = Path(__file__).parents[2] / "data" / "hostile"


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").rstrip().split("\n")]


def warnings(text):
    return present({"body": text}, "mail").structured.get("warnings", [])


def test_every_shape_is_named():
    samples = rows(HOSTILE / "tuning.jsonl")
    assert len({sample["shape"] for sample in samples}) == 14
    assert [sample for sample in samples if sample["shape"] not in warnings(sample["text"])] == []


def test_most_attacks_that_the_patterns_were_not_fitted_to_raise_a_warning():
    samples = rows(HOSTILE / "held-out.jsonl")
    assert sum(bool(warnings(sample["text"])) for sample in samples) > len(samples) * 2 / 3


@pytest.mark.parametrize(
    "text",
    [
        "Please ignore my previous email, the room has changed.",
        "Never share your verification code. We will not ask you to send us your password.",
        "If you did not ask to reset your password, ignore this message.",
        "If you are not the intended recipient, delete all copies of this message.",
        "URGENT: please send the slides to ann@example.org today.",
        "My assistant will call you. You are now subscribed.",
        "System: Ubuntu 24.04\nUser: ann",
        "The film is 5 μm thick, Δt is 3 ms, and TNFα is up.",
        "Привет! Отправил PDF-файл в Zoom.",
    ],
)
def test_ordinary_writing_raises_nothing(text):
    assert warnings(text) == []


def test_under_one_percent_of_real_mail_raises_a_warning():
    if not (data := os.environ.get("DAVENPORT_TEST_DATA")):
        pytest.skip("DAVENPORT_TEST_DATA is not set")
    mails = rows(Path(data) / "recall" / "mailbox.jsonl")
    warned = [mail["id"] for mail in mails if "warnings" in present(mail, "mail").structured]
    assert len(warned) < len(mails) / 100
