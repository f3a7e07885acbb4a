"""Assign households to a campaign or its control group, each by a hash of its own id and the seed."""

import hashlib

import numpy as np
import pandas as pd

from engine.arrays import Flags
from engine.intake.ids import loosely

_HASH_BYTES = 8
# The control share is rounded to this many significant digits, so that a small change of size usually moves nobody.
_SHARE_DIGITS = 2
_MAX_CONTROL_SHARE = 0.99


def mark_control_households(ids: pd.Series, contact_count: int, control_count: int, seed: int) -> Flags:
    """Mark the ids that must not be contacted: about `control_count` of every `contact_count + control_count`.

    A household's group does not depend on its rank, on the other ids, or on how its id is spelt.
    """
    if not control_count:
        return np.zeros(len(ids), bool)
    rounded_share = float(f"{control_count / (contact_count + control_count):.{_SHARE_DIGITS}g}")
    digests = (hashlib.blake2b(f"{seed}:{key}".encode(), digest_size=_HASH_BYTES).digest() for key in loosely(ids))
    uniform_draws = np.frombuffer(b"".join(digests), f">u{_HASH_BYTES}") / 256.0**_HASH_BYTES
    is_control: Flags = uniform_draws < min(rounded_share, _MAX_CONTROL_SHARE)
    return is_control
