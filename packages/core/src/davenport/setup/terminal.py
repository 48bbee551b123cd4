"""Talking to the person. With no terminal, a question takes its default or names its flag."""

import sys
import textwrap
import threading
import webbrowser
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import typer

from davenport.confirm.loopback import has_browser
from davenport.errors import InvalidInput, NotConfigured
from davenport.untrusted import clean


def say(text: str = "") -> None:
    """Servers and DNS have a hand in much of this text, so it is cleaned like any of theirs."""
    typer.echo(clean(text))


def explain(text: str, indent: int = 0) -> None:
    margin = " " * indent
    lines = textwrap.wrap(text, 92 - indent, break_long_words=False, break_on_hyphens=False)
    say("\n".join(margin + line for line in lines) if sys.stdout.isatty() else margin + text)


def open_page(url: str) -> None:
    say(f"Sign in with your browser, at this address:\n  {url}")
    if has_browser():
        # For some browsers `open` returns only when they are closed.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


@dataclass(frozen=True)
class Terminal:
    interactive: bool
    agreed: bool
    """By --yes."""

    @classmethod
    def attach(cls, yes: bool) -> Self:
        return cls(sys.stdin.isatty() and not yes, yes)

    def ask[T](self, question: str, flag: str, parse: Callable[[str], T], default: str = "") -> T:
        """Repeated until `parse` takes the answer."""
        if not self.interactive:
            if not default:
                raise _unanswered(question, flag)
            return parse(default)
        while True:
            try:
                return parse(typer.prompt(clean(question), default or None).strip())
            except (InvalidInput, NotConfigured) as error:
                explain(str(error))

    def offer[T](self, question: str, parse: Callable[[str], T]) -> T | None:
        """Like `ask`, but no answer is an answer."""
        while self.interactive and (text := typer.prompt(question, "", show_default=False).strip()):
            try:
                return parse(text)
            except (InvalidInput, NotConfigured) as error:
                explain(str(error))
        return None

    def secret(self, question: str, flag: str, *, optional: bool = False) -> str:
        if not self.interactive:
            raise _unanswered(question, flag)
        default = "" if optional else None
        return str(typer.prompt(clean(question), default, hide_input=True, show_default=False))

    def choose(self, question: str, default: bool) -> bool:
        return typer.confirm(clean(question), default) if self.interactive else default

    def confirm(self, question: str, default: bool) -> None:
        """Nothing follows without a yes, from the person or from --yes."""
        if self.interactive:
            typer.confirm(clean(question), default, abort=True)
        elif not self.agreed:
            raise _unanswered(question, "--yes")


def _unanswered(question: str, flag: str) -> InvalidInput:
    return InvalidInput(f'"{question}" cannot be asked here. Answer it with {flag}.')
