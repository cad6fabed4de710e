import pytest

from ragctl import AskRequest, drain


@pytest.fixture
def ask_of(put, docs, script, rag):
    """Index these files and ask. The generator says nothing, so the answer is the source's own words."""
    script.says = ""

    def ask_of(files, question, **options):
        for name, content in files.items():
            put(name, content)
        rag.index(docs, keyword_only=True)
        return drain(rag.stream(AskRequest(question, **options)))

    return ask_of
