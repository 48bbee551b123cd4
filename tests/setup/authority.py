"""An OAuth server that keeps to RFC 6749 and RFC 7636, and takes each refresh token just once."""

import base64
import hashlib
import secrets
from urllib.parse import urlencode

CLIENT_ID, CLIENT_SECRET = "sams-client", "client-secret-4417"


class Authority:
    def __init__(self):
        self.consents = {}
        self.refresh_tokens = set()
        self.access_tokens = set()
        self.refreshes = 0
        self.lifetime = 3600
        self.declines = False
        self.honours_tokens = True

    def grant(self):
        # As long as Microsoft's, which do not fit one entry of Windows's keyring.
        self.refresh_tokens.add(token := secrets.token_urlsafe(1200))
        return token

    def authorize(self, asked):
        """Where the browser goes once the person has answered."""
        assert (asked["client_id"], asked["code_challenge_method"]) == (CLIENT_ID, "S256")
        self.consents[code := secrets.token_hex()] = asked
        answer = {"error": "access_denied"} if self.declines else {"code": code}
        return f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"

    def token(self, form):
        if (form.get("client_id"), form.get("client_secret")) != (CLIENT_ID, CLIENT_SECRET):
            return 401, {"error": "invalid_client"}
        if not (
            self._redeems(form)
            if form["grant_type"] == "authorization_code"
            else self._refreshes(form)
        ):
            return 400, {"error": "invalid_grant"}
        self.access_tokens.add(access := secrets.token_hex())
        tokens = {"access_token": access, "refresh_token": self.grant()}
        return 200, tokens | {"token_type": "Bearer", "expires_in": self.lifetime}

    def accepts(self, token):
        return self.honours_tokens and token in self.access_tokens

    def _redeems(self, form):
        asked = self.consents.get(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        expected = (asked.get("code_challenge"), asked.get("redirect_uri"))
        return expected == (proof.decode().rstrip("="), form["redirect_uri"])

    def _refreshes(self, form):
        self.refreshes += 1
        known = form["refresh_token"] in self.refresh_tokens
        self.refresh_tokens.discard(form["refresh_token"])
        return known
