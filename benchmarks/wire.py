"""The proxy between one MCP server and one account, and what it saw during a call."""

import time

from tests.support.proxy import Proxy


class Wire(Proxy):
    """Also knows how long the network and the account's server were being waited for."""

    def reset(self):
        super().reset()
        self._first_asked = self._last_answered = None

    @property
    def round_trips(self):
        """Only those that were answered: a request left to the background delays no call."""
        return self._answered - self._start

    @property
    def waited(self):
        """From the first request to the arrival of the last answer, in seconds."""
        if self._first_asked is None or self._last_answered is None:
            return 0.0
        return self._last_answered - self._first_asked

    def _request(self, link, data):
        self._first_asked = self._first_asked or time.perf_counter()
        return super()._request(link, data)

    def _answer(self, link, data):
        self._last_answered = time.perf_counter() + self.latency / 2
        return super()._answer(link, data)
