import os
from pathlib import Path

import keyring
import pytest
from hypothesis import HealthCheck, settings
from keyring.backends import null

pytest.register_assert_rewrite("tests.servers", "tests.support")
pytest_plugins = ["tests.servers.fixtures", "tests.support.browser", "tests.support.models"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

_SETTING_PREFIXES = ("DAVENPORT_", "CARDDAV_", "CALDAV_", "IMAP_", "NEXTCLOUD_", "PASSWORDS_")
_SETTINGS = {"ALLOW_INSECURE_HTTP", "DEBUG", "ELICITATION"}
_DESKTOP = {"BROWSER", "DISPLAY", "WAYLAND_DISPLAY"}
_PROXIES = {"ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY"}


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_user(tmp_path_factory):
    """No test or fixture sees the settings, keyring or desktop of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in set(os.environ) - {"DAVENPORT_TEST_DATA"}:
            upper = name.upper()
            if upper.startswith(_SETTING_PREFIXES) or upper in _SETTINGS | _DESKTOP | _PROXIES:
                patch.delenv(name)
        patch.setenv("DAVENPORT_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("DAVENPORT_RECALL_MODEL", "none")
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
        yield


@pytest.fixture(autouse=True)
def home(_away_from_the_user, tmp_path_factory, monkeypatch):
    """This test's own DAVENPORT_HOME."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("DAVENPORT_HOME", str(folder))
    keyring.set_keyring(null.Keyring())
    return folder


@pytest.fixture(scope="session")
def cases():
    """The folder of small inputs that broke other clients."""
    return Path(__file__).parent / "data" / "cases"


@pytest.fixture(scope="session")
def test_data():
    """The folder of public corpora, which belong to others and are not in this repository."""
    if not (folder := os.environ.get("DAVENPORT_TEST_DATA")):
        pytest.skip("DAVENPORT_TEST_DATA is not set")
    return Path(folder)
