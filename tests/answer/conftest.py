import pytest

from ragctl import AskRequest, drain


@pytest.fixture
def ask_of(put, docs, script, rag):
    """Index these files and ask, by the quick route unless told otherwise."""

    def ask_of(files, question, effort="quick", on_event=None, **options):
        for name, content in files.items():
            put(name, content)
        rag.index(docs, keyword_only=True)
        return drain(rag.stream(AskRequest(question, effort=effort, **options)), on_event)

    return ask_of


@pytest.fixture
def read_of(ask_of):
    return lambda files, question, **options: ask_of(files, question, effort="read", **options)
