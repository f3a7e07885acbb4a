"""An OpenID Connect provider on loopback, which signs in whoever is typed into its form, for `lifetime` seconds."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

KEY = RSAKey.generate_key(2048, auto_kid=True)


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        if path == "/authorize":
            return self.reply(
                "<form method=post><input name=email><input name=lifetime value=600><button></form>", "text/html"
            )
        endpoints = {
            f"{name}_endpoint": f"{self.issuer}/{own}"
            for name, own in (("authorization", "authorize"), ("token", "token"))
        }
        about = {"issuer": self.issuer, "jwks_uri": f"{self.issuer}/keys", **endpoints}
        return self.reply(json.dumps(KeySet([KEY]).as_dict(private=False) if path == "/keys" else about))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/token":
            return self.reply(json.dumps({"access_token": "none", "token_type": "Bearer", "id_token": form["code"]}))
        asked, email, now = dict(parse_qsl(urlsplit(self.path).query)), form["email"], int(time.time())
        claims = {"iss": self.issuer, "aud": asked["client_id"], "sub": email, "nonce": asked["nonce"], "iat": now}
        claims |= {
            "exp": now + int(form["lifetime"]),
            "email": email,
            "email_verified": not email.startswith("unverified"),
        }
        # The code is the token itself, so the provider need remember nothing.
        back = urlencode({"code": jwt.encode({"alg": "RS256", "kid": KEY.kid}, claims, KEY), "state": asked["state"]})
        self.send_response(303)
        self.send_header("Location", f"{asked['redirect_uri']}?{back}")
        return self.end_headers()

    @property
    def issuer(self):
        return f"http://127.0.0.1:{self.server.server_port}"

    def reply(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


@contextmanager
def provider_port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()
