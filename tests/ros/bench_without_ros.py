"""A pytest plugin, for the suites that start no ROS master."""

import pytest
from emulated import Bench
from harness import Graph


@pytest.fixture
def bench(tmp_path):
    bench = Bench(Graph(tmp_path), tmp_path)
    yield bench
    bench.graph.close()
    bench.close()
