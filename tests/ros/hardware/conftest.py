import pytest
from emulated import Bench


@pytest.fixture
def bench(graph, tmp_path):
    bench = Bench(graph, tmp_path)
    yield bench
    bench.close()
