"""One client registers agents until it is told to wait. Another must still have its own allowance.

allowance.py SERVER_ADDRESS FIRST_CLIENT SECOND_CLIENT
"""

import os
import secrets
import sys
from urllib.parse import urlsplit

import httpx2
from beam_agent import generate_identity

# Above the burst of new agents from one address, and what is refilled meanwhile.
TRIES = 1000


def registered(server: str, client: str, wanted: int) -> int:
    """How many agents `client` could register in a row."""
    name = urlsplit(os.environ["BEAM_URL"]).netloc
    url = httpx2.URL(scheme="https", host=server, path="/agents/register")
    with httpx2.Client(transport=httpx2.HTTPTransport(local_address=client)) as http:
        for count in range(wanted):
            identity = generate_identity(f"a{secrets.token_hex(8)}@beam.directory")
            body = {"beamId": identity["beamId"], "publicKey": identity["publicKeyBase64"]}
            reply = http.post(
                url, json=body, headers={"host": name}, extensions={"sni_hostname": name}
            )
            if reply.status_code == 429:
                return count
            reply.raise_for_status()
    return wanted


server, first, second = sys.argv[1:]
assert 100 < registered(server, first, TRIES) < TRIES, f"{first} has no allowance of its own"
assert registered(server, second, 100) == 100, f"{second} shares the allowance of {first}"
