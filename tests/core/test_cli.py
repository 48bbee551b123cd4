import json
import os
import subprocess

import pytest
from typer.testing import CliRunner

from davenport.cli import app
from tests.support.client import command


@pytest.fixture
def run(install, monkeypatch):
    install("toy")
    # Starting the log would take it from pytest for the rest of the run.
    monkeypatch.setattr("davenport.startup.start_logging", lambda **_: None)
    return lambda *arguments, **options: CliRunner().invoke(app, arguments, **options)


def test_tools_lists_names_or_whole_definitions(run):
    assert "Find fortunes that hold a word" in run("tools").stdout
    definitions = {tool["name"]: tool for tool in json.loads(run("tools", "--json").stdout)}
    assert "word" in definitions["toy_search"]["inputSchema"]["properties"]


def test_call_prints_the_structured_result(run):
    printed = run("call", "toy_search", "-", "--json", input='{"word": "number 399"}').stdout
    assert json.loads(printed)["fortunes"][0]["number"] == 401


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["call", "toy_serch"], "Did you mean toy_search?"),
        (["call", "toy_search", "{word: 1}"], "not JSON"),
        (["call", "toy_search", "[]"], "JSON object"),
        (["call", "toy_search", '{"limit": 0}'], "invalid_input: limit"),
        (["sync"], "davenport setup"),
    ],
)
def test_a_failure_is_explained_on_stderr(run, arguments, cause):
    ended = run(*arguments)
    assert (ended.exit_code, ended.stdout) == (1, "")
    assert cause in ended.stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "status"), [(b"y\n", "done"), (b"\n", "declined")])
def test_call_asks_on_a_terminal(install, typed, status):
    install("notes")
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    edit = [command(), "call", "notes_edit", '{"name": "a", "text": "b"}', "--json"]
    printed = subprocess.check_output(edit, stdin=terminal, stderr=terminal)
    shown = os.read(keyboard, 1000)
    os.close(keyboard), os.close(terminal)
    assert (json.loads(printed)["status"], b"Change 1 note?" in shown) == (status, True)
