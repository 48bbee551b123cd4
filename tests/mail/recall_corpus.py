"""The public mailbox and queries on which recall is measured."""

import json


def read_corpus(test_data):
    files = (test_data / "recall" / name for name in ("mailbox.jsonl", "queries.jsonl"))
    return [[json.loads(line) for line in file.read_bytes().splitlines()] for file in files]


def as_message(mail):
    """Its id becomes its sender."""
    return (
        f"From: {mail['id']}@x.test\r\nSubject: {' '.join(mail['subject'].split())}\r\n"
        f"Content-Type: text/plain; charset=utf-8\r\n\r\n{mail['body']}"
    ).encode()
