"""LangChain's standard suites, what they leave out, and the chain in the docs."""

import pytest
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_tests import integration_tests, unit_tests

from ragctl.langchain import ChatRagctl, RagctlEmbeddings, RagctlRetriever

QUESTION = "At what pressure does the Aquila pump run?"

pytestmark = pytest.mark.anyio  # the standard suites leave their async tests unmarked


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.usefixtures("pump")
class TestRetriever(integration_tests.RetrieversIntegrationTests):
    retriever_constructor = RagctlRetriever
    retriever_query_example = "pump"


@pytest.mark.usefixtures("home")
class TestEmbeddingsUnit(unit_tests.EmbeddingsUnitTests):
    embeddings_class = RagctlEmbeddings


@pytest.mark.usefixtures("home")
class TestEmbeddings(integration_tests.EmbeddingsIntegrationTests):
    embeddings_class = RagctlEmbeddings


@pytest.mark.usefixtures("home")
class TestChatUnit(unit_tests.ChatModelUnitTests):
    chat_model_class = ChatRagctl


@pytest.mark.usefixtures("home")
class TestChat(integration_tests.ChatModelIntegrationTests):
    chat_model_class = ChatRagctl
    chat_model_params = {"max_tokens": 12}  # noqa: RUF012


async def test_documents_carry_their_place_and_a_call_can_override_options(pump):
    retriever = RagctlRetriever(mode="keyword")
    (document,) = retriever.invoke("frost")
    assert "first frost" in document.page_content
    assert (document.metadata["source"], document.metadata["heading"]) == (str(pump), "Storage")
    assert await retriever.ainvoke("frost", path="*.pdf") == []


def test_another_embedder_gives_other_vectors(home):
    assert RagctlEmbeddings().embed_query("a") != RagctlEmbeddings(model="other-embedder").embed_query("a")


def test_a_grounded_chat_cites_follows_up_and_abstains(pump, script):
    chat, script.rewrites = ChatRagctl(grounded=True), QUESTION
    reply = chat.invoke(
        [("user", "Who made the Aquila pump?"), ("ai", "Ingrid."), "At what pressure does it run?"]
    )
    assert (reply.text, reply.response_metadata["question"]) == (script.says, QUESTION)
    assert reply.response_metadata["citations"][0]["path"] == str(pump)
    assert [reply.response_metadata[name] for name in ("confidence", "conflicts")] == [script.confidence, []]
    declined = chat.invoke("Where is France?")
    assert (declined.text, declined.response_metadata["reason_code"]) == (
        "The documents do not answer this question.",
        "not_found",
    )


@pytest.mark.real_models
def test_a_stream_never_shows_any_of_a_stop_sequence(real_home):
    chat, prompt = ChatRagctl(max_tokens=12), "Tell a story about a pump."
    whole = chat.invoke(prompt)
    marker = " ".join(whole.text.split()[4:6])
    pieces = [chunk.text for chunk in chat.stream(prompt, stop=[marker])]
    assert "".join(pieces) == whole.text.partition(marker)[0]
    assert (len(pieces) > 2, whole.response_metadata["finish_reason"]) == (True, "length")


@pytest.mark.real_models
def test_a_rag_chain(real_home, pump):
    system = "Answer in one sentence, using only the text given."
    prompt = ChatPromptTemplate([("system", system), ("user", "Text: {context}\n\nQuestion: {question}")])
    context = RagctlRetriever(k=1) | (lambda documents: "\n".join(d.page_content for d in documents))
    chain = (
        {"context": context, "question": RunnablePassthrough()} | prompt | ChatRagctl() | StrOutputParser()
    )
    assert "40 bar" in "".join(chain.stream("At what pressure does the Aquila pump run?"))
