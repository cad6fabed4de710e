import os
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import openai
import pytest
import trustme
from prometheus_client.parser import text_string_to_metric_families

from ragctl.config import load_settings
from ragctl.server import Limits, access, http
from ragctl.server.dispatch import Dispatcher
from ragctl.service import Service
from tests.conftest import RAGCTL

QUESTION = "At what pressure does the Aquila pump run?"
PATIENCE = 30  # seconds; it only ends a test that has already failed


def says(*texts):
    """A conversation, in which the user and the assistant take turns."""
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def until(condition):
    for _ in range(PATIENCE * 50):
        if condition():
            return
        threading.Event().wait(0.02)
    raise AssertionError("it never happened")


class Web(httpx.Client):
    """The clients of a running server: this plain one, and OpenAI's."""

    def __init__(self, url, token=None):
        super().__init__(base_url=url, timeout=PATIENCE, trust_env=False)
        self.url = url
        self.openai = openai.OpenAI(base_url=f"{url}/v1", api_key=token or "unused", max_retries=0)

    def chat(self, *texts, **options):
        return self.openai.chat.completions.create(model="any", messages=says(*texts), **options)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        found = [
            s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels)
        ]
        return found[0] if found else None


@contextmanager
def started(*flags, **variables):
    """`ragctl serve --http` on loopback, as a user starts it. `said` is what it printed."""
    command = [*RAGCTL, "serve", "--http", "0", *map(str, flags)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        try:
            said = ""
            while "Token: " not in said:
                line = process.stderr.readline()
                assert line, said
                said += line
            with Web(said.partition("Serving on ")[2].split()[0].rstrip(".")) as web, web.openai:
                web.said, web.process = said, process
                yield web
        finally:
            process.kill()


@pytest.fixture
def certificate(tmp_path):
    """For 127.0.0.1 alone, from an issuer that nobody trusts yet."""
    authority, (issuer, chain, key) = (
        trustme.CA(),
        (tmp_path / name for name in ("ca.pem", "cert.pem", "key.pem")),
    )
    issued = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(issuer)
    issued.cert_chain_pems[0].write_to_path(chain)
    issued.private_key_pem.write_to_path(key)
    return SimpleNamespace(issuer=issuer, chain=chain, key=key, flags=["--tls-cert", chain, "--tls-key", key])


class Brake:
    """Stops answers at their first token until it is released."""

    def __init__(self):
        self.reached, self.released = threading.Semaphore(0), threading.Event()
        self.steps = []

    def __call__(self, written):
        self.steps.append(written)
        if written == 0:
            self.reached.release()
            assert self.released.wait(PATIENCE)

    def holds_one(self):
        return self.reached.acquire(timeout=PATIENCE)


@pytest.fixture
def serve(home):
    with ExitStack() as stack:

        def serve(token=None, hosts=(), settings=None, **limits):
            service = Service(load_settings(**settings or {}))
            stack.callback(service.close)
            dispatcher = Dispatcher(service, Limits(**limits))
            listener, rules = access.listen("0", token, hosts)
            stack.enter_context(http.serving(dispatcher, listener, rules))
            web = stack.enter_context(Web(rules.url, token))
            stack.callback(web.openai.close)
            web.dispatcher = dispatcher
            return web

        yield serve


@pytest.fixture
def web(pump, script, serve):
    return serve()


@pytest.fixture
def brake(script, serve):
    script.doubt_quick_answers()
    script.on_step = brake = Brake()
    yield brake
    brake.released.set()
