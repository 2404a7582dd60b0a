import pytest
import yaml
from emulated import Bench
from harness import Graph
from wall import record_wall


@pytest.fixture
def bench(tmp_path):
    bench = Bench(Graph(tmp_path), tmp_path)
    yield bench
    bench.graph.close()
    bench.close()


@pytest.fixture(scope="session")
def wall(tmp_path_factory):
    return record_wall(tmp_path_factory.mktemp("scans") / "a wall [1]")


@pytest.fixture(scope="session")
def groups(wall):
    return yaml.safe_load((wall / "recording.yaml").read_text())["patterns"]
