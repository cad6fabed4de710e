import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ragctl.bench import embed, generate
from ragctl.bench.processes import environment
from ragctl.config import load_settings
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import drain
from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from tests.tiny_models import build, write_checkpoint


def tiny(role, folder):
    return build(write_checkpoint(role, folder / "source"), folder / "models")


def test_generate_sweeps_the_lengths_that_fit(tmp_path):
    report = drain(generate.run(tiny(Role.GENERATOR, tmp_path), Compute(1)))
    assert [row["prompt_tokens"] for row in report.rows] == [16, 64, 256, 1024]
    assert all(row["decode_tok_s"] > 0 and row["peak_mb"] > 0 for row in report.rows)
    assert all(row["copying_tok_s"] > 0 and row["four_clients_tok_s"] > 0 for row in report.rows)


def test_the_peer_is_credited_with_its_better_setting_in_each_phase():
    rates = [(16, 300, 40), (16, 100, 50), (16, 200, 20), (64, 100, 30), (64, 50, 10), (64, 25, 15)]
    rows = [dict(zip(("prompt_tokens", "prefill_tok_s", "decode_tok_s"), row, strict=True)) for row in rates]
    prefill, decode = generate.ratios_to_peer(rows)
    assert (prefill.split(": ")[1], decode.split(": ")[1]) == ("1.50x, 2.00x.", "0.80x, 2.00x.")


def test_a_measured_process_gets_the_settings_but_no_file_gets_the_passphrase(home, tmp_path, monkeypatch):
    (home / "config.toml").write_text("redact = ['é\\d+']\nthreads = 3", "utf-8")
    settings = load_settings(key="hunter2")
    for name, value in environment(settings, tmp_path / "other").items():
        monkeypatch.setenv(name, value)
    assert load_settings() == replace(settings, home=tmp_path / "other")
    assert b"hunter2" not in (tmp_path / "other" / "config.toml").read_bytes()


def test_a_peer_that_cannot_start_is_reported_from_its_process(tmp_path):
    with pytest.raises((InputError, RefusedError), match="llama"):
        drain(generate.run(tiny(Role.GENERATOR, tmp_path), Compute(1), peers=[tmp_path / "absent.gguf"]))


def test_embed_matches_each_of_the_peers_vectors_to_its_text(tmp_path, monkeypatch):
    model = tiny(Role.EMBEDDER, tmp_path)
    twin = SimpleNamespace(
        embed=lambda texts, batch_size: Embedder(model, Compute(1)).embed_documents(texts),
        model=SimpleNamespace(tokenizer=SimpleNamespace(enable_truncation=lambda limit: None)),
    )
    library = SimpleNamespace(__version__="0", TextEmbedding=lambda name, threads: twin)
    monkeypatch.setitem(sys.modules, "fastembed", library)
    report = drain(embed.run(model, Compute(1), texts=["a b c " * 200, "z", "12 34"], peer=True))
    assert [row["engine"] for row in report.rows] == ["ragctl", "fastembed"]
    assert report.conditions["tokens"] == 254 + 1 + 4
    assert report.notes[-1].endswith("1.0000.")


def test_a_missing_peer_names_its_remedy(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastembed", None)
    with pytest.raises(RefusedError, match="pip install fastembed"):
        drain(embed.run(tiny(Role.EMBEDDER, tmp_path), Compute(1), texts=["a"], peer=True))


def test_gpu_use_is_a_column_only_on_a_gpu(tmp_path, monkeypatch):
    model = tiny(Role.GENERATOR, tmp_path)
    monkeypatch.setattr(generate, "PROMPT_LENGTHS", (16,))
    monkeypatch.setattr(generate, "gpu_meter", lambda: lambda: 73.0)
    report = drain(generate.run(model, Compute(1, "auto")))
    assert report.conditions["provider"] == "cpu"
    assert "gpu_percent" not in report.rows[0]
    monkeypatch.setattr(generate, "PROVIDERS", {"cpu": SimpleNamespace(own_memory=True)})
    assert drain(generate.run(model, Compute(1))).rows[0]["gpu_percent"] == 73
