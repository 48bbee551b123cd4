import httpx
import pytest

from davenport_demo.vault import VaultServer
from tests.passwords.recording import Replay, scenarios

SCENARIOS = scenarios()
CONTINUES = {
    "cse-session": ["cse-setup"],
    "cse-objects": ["sharing", "cse-setup", "cse-session"],
    "sharing-read-only-cse": ["session-cookie-jar"],
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_stand_in_answers_as_the_real_server_did(name):
    with VaultServer() as server, httpx.Client(trust_env=False, verify=False) as client:
        replay = Replay(server, client)
        for scenario in (*CONTINUES.get(name, ()), name):
            replay.run(SCENARIOS[scenario])


def test_the_replay_notices_a_server_that_differs_in_one_field():
    def never_favorite(request, serve):
        reply = serve(request)
        if "favorite" in reply.body:
            reply.body["favorite"] = False
        return reply

    with VaultServer() as server, httpx.Client(trust_env=False, verify=False) as client:
        server.intercept = never_favorite
        with pytest.raises(AssertionError, match="password-update 4"):
            Replay(server, client).run(SCENARIOS["password-update"])
