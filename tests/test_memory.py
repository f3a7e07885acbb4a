"""Memory estimates against buffers of known size, and the cache's bound."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from engine.cache import Cache
from engine.memory import measure_memory

BUFFER_BYTES = 4_000_000


def create_buffer():
    return np.zeros(BUFFER_BYTES // 8)


@pytest.mark.parametrize(
    "wrap_buffer",
    [
        pytest.param(lambda buffer: {"key": buffer}, id="dict"),
        pytest.param(lambda buffer: SimpleNamespace(attribute=[buffer, buffer]), id="shared"),
        pytest.param(lambda buffer: buffer[:1], id="view"),
        pytest.param(lambda buffer: lambda: buffer, id="closure"),
        pytest.param(lambda buffer: {buffer.tobytes()}, id="bytes"),
        pytest.param(lambda buffer: pd.DataFrame({"kwh": buffer}), id="frame"),
        pytest.param(lambda buffer: pd.Series(["x" * (buffer.nbytes // 100)] * 100), id="text"),
        pytest.param(lambda buffer: np.array([buffer.tobytes()], dtype=object), id="object array"),
        pytest.param(lambda buffer: pa.table({"kwh": buffer}), id="arrow"),
    ],
)
def test_a_buffer_is_counted_once_whatever_holds_it(wrap_buffer):
    assert measure_memory(wrap_buffer(create_buffer()), Cache).size_bytes == pytest.approx(BUFFER_BYTES, rel=0.01)


def test_results_that_share_a_buffer_all_stay_cached():
    cache = Cache(max_bytes=int(1.5 * BUFFER_BYTES))
    shared_buffer = create_buffer()
    for key in range(5):
        cache.get(key, lambda: {"shared": shared_buffer})
    assert all(cache.get(key, lambda: None) is not None for key in range(5))


def test_a_result_over_the_bound_evicts_nothing():
    cache = Cache(max_bytes=BUFFER_BYTES // 2)
    cache.get("small", lambda: "kept")
    cache.get("large", lambda: {"key": create_buffer()})
    assert cache.get("small", lambda: "recomputed") == "kept"
    assert cache.get("large", lambda: "recomputed") == "recomputed"


def test_the_buffers_left_in_a_cache_never_exceed_its_bound():
    generator = np.random.default_rng(0)
    buffers = [np.zeros(length) for length in generator.integers(1_000, 10_000, 30)]
    cache = Cache(max_bytes=200_000)
    for key in range(200):
        cache.get(key, lambda: {index: buffers[index] for index in generator.integers(30, size=2).tolist()})
        retained_indices = set().union(*cache._results.values())
        assert sum(buffers[index].nbytes for index in retained_indices) <= cache.size_bytes <= 200_000
