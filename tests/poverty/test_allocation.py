from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import Home, InputError, Session
from engine.poverty.home.allocation import best_assignment, first_come
from tests.support import as_bytes


@given(st.integers(0, 10_000), st.integers(1, 5), st.integers(1, 5))
def test_the_assignment_is_the_best_that_brute_force_finds(seed, families, dwellings):
    rng = np.random.default_rng(seed)
    needs, bedrooms, index = (
        rng.integers(1, 4, families),
        rng.integers(1, 4, dwellings),
        rng.uniform(0.04, 0.2, (families, dwellings)),
    )
    fits, queue = bedrooms >= needs[:, None], first_come(needs, bedrooms)

    def merit(chosen):
        own = [index[family, one] for family, one in enumerate(chosen) if one >= 0]
        return -len(own), [one < 0 for one in chosen], sum(one > 0.1 for one in own), round(sum(own), 9)

    every = set(permutations([*range(dwellings), *[-1] * families], families))
    allowed = [one for one in every if all(place < 0 or fits[family, place] for family, place in enumerate(one))]
    chosen = tuple(best_assignment(index, index > 0.1, fits, queue >= 0))
    assert chosen in allowed
    assert merit(chosen) == min(map(merit, allowed))


def test_the_poorer_family_gets_the_warmer_home_and_nobody_too_few_bedrooms():
    families = pd.DataFrame(
        {"family": ["rich", "poor", "large"], "people": [2, 2, 8], "income": [2_000_000, 350_000, 900_000]}
    )
    dwellings = pd.DataFrame(
        {"id": ["warm", "cold"], "bedrooms": [2, 2], "insulation": ["excellent", "none"], "type": "flat"}
    )
    homes = Session().homes
    result = homes.allocate(as_bytes(families), as_bytes(dwellings), {"price": 115})
    assert result.table["dwelling"].fillna("").tolist() == ["cold", "warm", ""]
    assert result.counts == {"families": 3, "housed": 2, "at_risk": 0, "queue_at_risk": 1}
    assert result.table["fppri"][1] == pytest.approx(
        homes.assess(Home("flat", insulation="excellent", people=2, income=350_000)).fppri
    )
    with pytest.raises(InputError, match="needs a column for bedrooms"):
        homes.allocate(as_bytes(families), as_bytes(dwellings.drop(columns="bedrooms")), {"price": 115})
