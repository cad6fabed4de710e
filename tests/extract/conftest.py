import pytest

from ragctl.extract import Extractor


@pytest.fixture(scope="package")
def extractor():
    with Extractor() as shared:
        yield shared


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(extractor, write):
    return lambda name, content, **options: list(extractor.blocks(write(name, content), **options))


@pytest.fixture
def texts(read):
    return lambda *file, **options: [block.text for block in read(*file, **options)]


@pytest.fixture
def outline(read):
    return lambda *file, **options: [(block.kind, block.text) for block in read(*file, **options)]
