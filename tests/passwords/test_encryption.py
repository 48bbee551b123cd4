"""Vectors made by the app's own JavaScript client."""

import json
from functools import cache

import pytest

from davenport_passwords.encryption import Keychain, Undecryptable, could_be_passphrase, solve
from tests.passwords.recording import DATA

VECTORS = json.loads((DATA / "cse-vectors.json").read_text("utf-8"))
KEYCHAINS = {vector["name"]: vector for vector in VECTORS["keychains"]}


def each(group):
    return pytest.mark.parametrize("vector", VECTORS[group], ids=lambda vector: vector["name"])


@cache
def opened(name="two-keys"):
    return Keychain.open(KEYCHAINS[name]["encrypted"], KEYCHAINS[name]["passphrase"])


def field(vector):
    return opened().decrypt({"notes": vector["encrypted"]}, vector["cseKey"])["notes"]


@each("challenges")
def test_a_challenge_is_solved(vector):
    assert could_be_passphrase(vector["passphrase"])
    assert solve(vector["passphrase"], vector["salts"]) == vector["solution"]


def test_a_passphrase_that_the_app_refuses_is_known_to_be_wrong():
    passphrases = [vector["passphrase"] for vector in VECTORS["passphrase_length"]]
    assert list(map(could_be_passphrase, passphrases)) == [False] * 3


@each("keychains")
def test_a_keychain_opens(vector):
    keychain = opened(vector["name"])
    keys = {name: key.hex() for name, key in keychain.keys.items()}
    assert {"keys": keys, "current": keychain.current} == vector["plain"]


@each("objects")
def test_an_object_decrypts_and_with_its_nonces_encrypts_to_the_same_bytes(vector, monkeypatch):
    plain, encrypted = vector["plain"], vector["encrypted"]
    keychain = Keychain(opened(vector["keychain"]).keys, encrypted["cseKey"])
    assert keychain.decrypt(encrypted, encrypted["cseKey"]) == encrypted | plain
    assert keychain.encrypt(plain)["label"] != keychain.encrypt(plain)["label"]

    nonces = iter([bytes.fromhex(encrypted[name][:48]) for name in plain if plain[name]])
    monkeypatch.setattr("nacl.secret.random", lambda size: next(nonces))
    assert keychain.encrypt(plain) == encrypted


def test_what_early_clients_wrote_in_base64_is_read():
    legacy = VECTORS["legacy_base64"]
    passphrase = KEYCHAINS[legacy["keychain"]["same_as"]]["passphrase"]
    assert Keychain.open(legacy["keychain"]["encrypted"], passphrase) == opened()
    assert field(legacy["field"]) == legacy["field"]["plain"]


def test_an_encrypted_empty_string_is_read():
    assert field(VECTORS["encrypted_empty_string"]) == ""


@each("must_fail")
def test_damage_and_wrong_keys_are_noticed(vector):
    with pytest.raises(Undecryptable):
        if vector["kind"] == "field":
            field(vector)
        else:
            Keychain.open(KEYCHAINS[vector["keychain"]]["encrypted"], vector["passphrase"])
