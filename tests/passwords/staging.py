"""Races and faults staged at the stand-in, and what it was asked."""

import pytest

PASSPHRASE = "correct horse battery staple"
ROOT = "00000000-0000-0000-0000-000000000000"
UNKNOWN = "11111111-1111-4111-8111-111111111111"

plain_only = pytest.mark.parametrize("sam", ["plain"], indirect=True)
encrypted_only = pytest.mark.parametrize("sam", ["encrypted"], indirect=True)


def asked(server, route):
    return [request for request in server.requests if request.route == route]


def writes(server):
    verbs = ("/create", "/update", "/delete", "/restore")
    return [request for request in server.requests if request.route.endswith(verbs)]


def just_before(server, route, action):
    """Another client acts after Davenport has looked and before its request arrives."""
    pending = [action]

    def intercept(request, serve):
        if request.route == route and pending:
            pending.pop()()
        return serve(request)

    server.intercept = intercept


def lose(server, route, *, after_serving):
    def intercept(request, serve):
        if request.route != route:
            return serve(request)
        if after_serving:
            serve(request)
        return None

    server.intercept = intercept
