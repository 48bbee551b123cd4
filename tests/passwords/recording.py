"""Replays exchanges recorded from a real Nextcloud against the stand-in."""

import base64
import json
import re
from collections import defaultdict
from pathlib import Path

DATA = Path(__file__).parents[1] / "data" / "nextcloud"
RECORDED_HOST = "https://cloud.example.test"
RECORDED_DAY = range(1_799_020_800, 1_799_107_200)

# What a server makes up, and so differs from run to run: ids, sessions and tokens.
MADE_UP = re.compile(
    r"(?!00000000|11111111)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|<session-\d+>"
    r"|(?<![0-9A-Za-z])(?=[0-9a-z]*[A-Z])[0-9A-Za-z]{72,128}(?![0-9A-Za-z])"
)


def scenarios():
    found = defaultdict(list)
    for line in (DATA / "exchanges.jsonl").read_text("utf-8").splitlines()[1:]:
        step = json.loads(line)
        found[step["scenario"]].append(step)
    return dict(found)


class Replay:
    """Sends the recorded requests, and demands the recorded answers down to every field."""

    def __init__(self, server, client):
        self._server, self._client = server, client
        self._cloud = server.nextcloud
        self._started = self._cloud.world.now()
        self._ours = {}  # The stand-in's value for each made-up one of the recording.
        self._users = {}
        self._last_session = {}
        self._last = None

    def run(self, steps):
        self._ours = {k: v for k, v in self._ours.items() if not k.startswith("<session")}
        text = json.dumps(steps)
        for name in {*re.findall(r"Basic <([\w-]+):", text), "admin"} - self._users.keys():
            self._users[name] = self._server.add_user(name)
        for step in steps:
            if "event" in step:
                self._happen(step["event"])
            else:
                self._exchange(step)

    def _exchange(self, step):
        self._last = request = step["request"]
        expected, where = step["response"], f"{step['scenario']} {step['step']}: {step['note']}"
        reply = self._send(request)
        assert reply.status_code == expected["status"], (where, reply.text)

        headers = {name.lower(): value for name, value in expected["headers"].items()}
        names = ("content-type", "retry-after", "x-api-session")
        got = {name: reply.headers[name] for name in names if name in reply.headers}
        assert self._agrees(headers, got), (where, headers, got)

        wanted = expected["body"]
        body = reply.text if isinstance(wanted, str) else reply.json()
        if expected.get("body_cut"):
            wanted, body = wanted.removesuffix("..."), body[: len(wanted) - 3]
        if isinstance(wanted, dict) and "words" in wanted:
            wanted = wanted | {"password": body["password"], "words": body["words"]}
        assert self._agrees(wanted, body), (where, wanted, body)
        if isinstance(wanted, dict) and "appPassword" in wanted:
            self._users[body["loginName"]].app_password = body["appPassword"]

    def _send(self, request):
        headers = dict(request["headers"])
        user = None
        if found := re.fullmatch(r"Basic <(.+):(.+)>", headers.get("Authorization", "")):
            user = self._users[found[1]]
            password = {
                "app-password": user.app_password,
                "login-password": self._cloud.login_passwords[user.name],
                "wrong": "wrong",
            }[found[2]]
            pair = base64.b64encode(f"{user.name}:{password}".encode()).decode()
            headers["Authorization"] = f"Basic {pair}"
        if (session := headers.get("X-API-SESSION", "")).startswith("<"):
            # A session first seen in a request was carried over from an earlier scenario.
            self._ours.setdefault(session, self._last_session.get(user))
        headers = {name: self._translate(value) for name, value in headers.items()}
        if "Cookie" in headers:
            headers["Cookie"] = headers["Cookie"].replace("<value>", "value")
        body = request.get("body", "")
        content = self._translate(body if isinstance(body, str) else json.dumps(body))
        self._client.cookies.clear()
        url = self._server.url + self._translate(request["path"])
        reply = self._client.request(request["method"], url, headers=headers, content=content)
        self._last_session[user] = reply.headers.get("x-api-session", self._last_session.get(user))
        return reply

    def _translate(self, text):
        return MADE_UP.sub(lambda found: self._ours.get(found[0], found[0]), text)

    def _agrees(self, wanted, got):
        """Whether they are equal, once made-up values are paired one to one. Pairs are kept."""
        before = dict(self._ours)
        if not (agrees := self._compare(wanted, got)):
            self._ours = before
        return agrees

    def _compare(self, wanted, got):
        if type(wanted) is not type(got):
            return False
        if isinstance(wanted, dict):
            return wanted.keys() == got.keys() and all(self._agrees(wanted[k], got[k]) for k in got)
        if isinstance(wanted, list):
            return self._same_members(wanted, got)
        if isinstance(wanted, str):
            return self._same_text(wanted.replace(RECORDED_HOST, self._server.url), got)
        for unit in (1, 1000):
            if type(wanted) is int and wanted // unit in RECORDED_DAY:
                return self._started <= got // unit <= self._cloud.world.now()
        return wanted == got

    def _same_members(self, wanted, got):
        """Lists come in the order of their random ids."""
        left = list(got)
        for member in wanted:
            match = next((n for n, other in enumerate(left) if self._agrees(member, other)), None)
            if match is None:
                return False
            del left[match]
        return not left

    def _same_text(self, wanted, got):
        found = MADE_UP.search(wanted)
        if not found or found.end() < len(wanted):
            return wanted == got
        if not got.startswith(wanted[: found.start()]):
            return False
        theirs, ours = found[0], got[found.start() :]
        if theirs not in self._ours and ours in self._ours.values():
            return False
        return self._ours.setdefault(theirs, ours) == ours

    def _happen(self, event):
        """Do what the recording says was done outside HTTP."""
        switches = {
            "server sees plain HTTP": ("sees_https", False),
            "server sees HTTPS again": ("sees_https", True),
            "Passwords app disabled": ("app_enabled", False),
            "app enabled": ("app_enabled", True),
            "maintenance mode on": ("in_maintenance", True),
            "maintenance mode off": ("in_maintenance", False),
        }
        if event in switches:
            setattr(self._cloud, *switches[event])
        elif found := re.match(r"(?:wait|over) (\d+) seconds", event):
            self._server.wait(int(found[1]))
        elif event.startswith("the server's breach list"):
            self._server.breach(event.rpartition(" ")[2])
        elif event == "new app password made":
            self._users["lock"].app_password = self._cloud.new_app_password("lock")
        elif event.startswith("the user opens the login URL"):
            token = [ours for theirs, ours in self._ours.items() if len(theirs) == 128][1]
            self._server.grant(
                f"{self._server.url}/index.php/login/v2/flow/{token}", self._users["flow"]
            )
        elif event.startswith("opens 2 to 9"):
            self._repeat(8, self._last)
        elif found := re.match(r"(\d+) calls of (\S+),", event):
            path = f"/index.php/apps/passwords/api/1.0/{found[2]}"
            self._repeat(int(found[1]), self._last | {"method": "GET", "path": path, "body": ""})
        else:
            remarks = ("word source", "passphrase, salts", "continues", "from here", "the receiver")
            assert event.startswith(remarks), event

    def _repeat(self, times, request):
        assert {self._send(request).status_code for _ in range(times)} == {200}
