import pytest

from ragctl.models import DEFAULTS
from tests.tiny_models import build, write_checkpoint


@pytest.fixture(scope="package")
def tiny(tmp_path_factory):
    """A built tiny model for each role."""
    root = tmp_path_factory.mktemp("tiny")
    return {role: build(write_checkpoint(role, root / role), root / "models") for role in DEFAULTS}
