"""HTTPS with a real certificate on loopback. No test binds any other address."""

import socket
import ssl

import httpx
import openai
import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from ragctl.config import load_settings
from ragctl.server import Limits, access, http
from ragctl.server.dispatch import Dispatcher
from ragctl.server.tls import server_context
from ragctl.service import Service
from tests.server.conftest import PATIENCE, QUESTION, says, started


def test_clients_that_trust_the_issuer_are_served_and_no_others(pump, certificate, cli, home, monkeypatch):
    with started(*certificate.flags) as web:
        token = web.said.partition("#token=")[2].split()[0]
        assert f"Page: https://127.0.0.1:{web.base_url.port}/#token=" in web.said

        def client():
            return openai.OpenAI(base_url=f"{web.url}/v1", api_key=token, max_retries=0)

        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        with client() as wary, pytest.raises(openai.APIConnectionError):
            wary.models.list()
        error = cli("query", "frost", "--json", "--index", web.url).json["error"]
        assert (error["code"], "SSL_CERT_FILE" in error["hint"]) == ("untrusted_certificate", True)
        with pytest.raises(httpx.TransportError):
            web.get(web.url.replace("https", "http"))

        monkeypatch.setenv("SSL_CERT_FILE", str(certificate.issuer))
        with client() as trusting:
            assert trusting.chat.completions.create(model="any", messages=says(QUESTION)).question == QUESTION
        assert "first frost" in cli("query", "frost", "--index", web.url).out
        unnamed = cli("status", "--json", "--index", web.url.replace("127.0.0.1", "localhost"))
        assert unnamed.json["error"]["code"] == "untrusted_certificate"
        monkeypatch.setenv("RAGCTL_HOME", str(home / "other"))
        monkeypatch.setenv("RAGCTL_TOKEN", token)
        assert "first frost" in cli("query", "frost", "--index", web.url).out


def test_an_idle_client_does_not_hold_up_the_end(home, certificate, monkeypatch, caplog):
    monkeypatch.setattr(http, "_DRAIN_SECONDS", PATIENCE / 2)  # uvicorn logs an error if they run out
    listener, rules = access.listen("0", None, [], server_context(certificate.chain, certificate.key))
    with (
        httpx.Client(verify=ssl.create_default_context(cafile=certificate.issuer), trust_env=False) as idle,
        http.serving(Dispatcher(Service(load_settings()), Limits()), listener, rules),
    ):
        assert idle.get(f"{rules.url}/healthz").status_code == 200
    assert caplog.text == ""


def test_a_network_address_needs_a_token_and_tls_or_plain_http(cli, certificate, monkeypatch):
    def never_bind(*_, **__):
        raise OSError("it would have listened")

    def code(*flags):
        return cli("serve", "--json", "--http", *flags).json["error"]["code"]

    monkeypatch.setattr(socket, "create_server", never_bind)
    for address in ("0.0.0.0:8080", "[::]:8080", "192.0.2.1:8080"):
        assert code(address) == "tls_required"
        assert code(address, "--no-token", "--plain-http") == "token_required"
        assert code(address, "--no-token", *certificate.flags) == "token_required"
        assert code(address, "--plain-http") == code(address, *certificate.flags) == "cannot_listen"


def test_a_bad_certificate_or_key_is_named(cli, certificate, tmp_path):
    other, locked = tmp_path / "other.key", tmp_path / "locked.key"
    trustme.CA().private_key_pem.write_to_path(other)
    locked.write_bytes(
        serialization.load_pem_private_key(certificate.key.read_bytes(), None).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(b"secret"),
        )
    )
    for key, cause in (
        (other, "not a certificate and its key"),
        (locked, "encrypted"),
        (tmp_path / "no.key", "Cannot read"),
    ):
        refused = cli("serve", "--http", "0", "--tls-cert", certificate.chain, "--tls-key", key)
        assert (refused.code, key.name in refused.err, cause in refused.err) == (2, True, True)


def test_flags_that_do_not_go_together_are_refused(cli, certificate):
    for flags in (
        ["--no-token"],
        ["--plain-http"],
        certificate.flags,
        ["--http", "0", *certificate.flags[:2]],
        ["--http", "0", "--plain-http", *certificate.flags],
    ):
        assert cli("serve", "--json", *flags).json["error"]["code"] == "usage"
