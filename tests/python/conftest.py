import pytest
import yaml
from wall import record_wall

pytest_plugins = ["bench_without_ros"]


@pytest.fixture(scope="session")
def wall(tmp_path_factory):
    return record_wall(tmp_path_factory.mktemp("scans") / "a wall [1]")


@pytest.fixture(scope="session")
def groups(wall):
    return yaml.safe_load((wall / "recording.yaml").read_text())["patterns"]
