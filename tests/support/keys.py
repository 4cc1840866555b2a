"""Keys that have the right shape and open nothing. They are made here, so that none is in the repository."""

import random
import string
import textwrap

ALNUM = string.ascii_letters + string.digits


def noise(length, seed=0, alphabet=ALNUM):
    return "".join(random.Random(f"{seed}/{length}").choices(alphabet, k=length))


def token(seed=0):
    return "ghp" + "_" + noise(36, seed)


def private_key(seed=0):
    kind = "RSA PRIVATE KEY-----"
    return "\n".join((f"-----BEGIN {kind}", *textwrap.wrap(noise(600, seed), 64), f"-----END {kind}\n"))
