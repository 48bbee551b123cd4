"""Streamable HTTP, OAuth 2.1 and several people on one deployment."""

from davenport_hosted.serving import run

__all__ = ["run"]
