"""`bench generate`: prefill and decode speed by prompt length, with llama.cpp beside it if asked.

Each contender lives in a process of its own, so that its memory and CPU time are its own, and they take
turns, so that drift in the machine's speed meets both.
"""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, groupby, islice
from pathlib import Path
from statistics import fmean, median

import psutil

from ragctl.bench.peers import LlamaCppPeer
from ragctl.bench.report import Report, Value
from ragctl.build.decoder.calibration import sample_conversations
from ragctl.contract.errors import InputError
from ragctl.contract.events import Progress, Stream
from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.load import Decoder, Logits, load_generator
from ragctl.runtime.providers.catalogue import PROVIDERS
from ragctl.runtime.providers.hardware import gpu_meter
from ragctl.runtime.providers.placement import place

PROMPT_LENGTHS = (16, 64, 256, 1024, 2048)
_QUICK_SECONDS_PER_LENGTH = 5  # a quick run stops repeating a length once it has taken this long
_POLL_SECONDS = 0.1
_CLIENTS = 4


@dataclass(frozen=True)
class _Timing:
    first_token_s: float
    decode_s: float
    cpu_s: float
    gpu_percent: float | None = None

    @property
    def wall_s(self) -> float:
        return self.first_token_s + self.decode_s


def run(
    model: Model,
    compute: Compute,
    *,
    full: bool = False,
    peers: Sequence[Path] = (),
    lengths: Sequence[int] = (),
) -> Stream[Report]:
    compute = replace(compute, provider=place(model, compute.provider).provider)
    repetitions, generated = (5, 256) if full else (3, 32)
    is_quick = not (full or lengths)
    lengths = [
        length for length in lengths or PROMPT_LENGTHS if length + generated <= model.manifest.max_tokens
    ]
    if not lengths:
        raise InputError(
            "bad_option", f"{model.manifest.name} has no room for such a prompt.", "Give a shorter one."
        )
    text = [token for tokens in sample_conversations(ChatTokenizer(model)) for token in tokens]
    makers: dict[str, Callable[[], _Contender]] = {"ragctl": partial(_Ragctl, model, compute, generated)}
    for gguf in peers:
        # Flash attention reads a prompt faster but can decode slower, so neither setting alone is its best.
        peer = partial(LlamaCppPeer, gguf, compute.threads, max(lengths) + generated)
        name = "llama.cpp" + f" {gguf.stem}" * (len(peers) > 1)
        makers |= {name: partial(peer, False), f"{name}, flash": partial(peer, True)}

    rows: list[dict[str, Value]] = []
    with ExitStack() as stack:
        gpu = gpu_meter() if PROVIDERS[compute.provider].own_memory else None
        workers = {name: _Worker(make, stack, gpu) for name, make in makers.items()}
        for worker in workers.values():
            worker.time(text[:16], 8)  # warm-up
        for done, length in enumerate(lengths):
            yield Progress("bench", done, len(lengths), "prompt lengths")
            prompt = list(islice(cycle(text), length))
            timings: dict[str, list[_Timing]] = {name: [] for name in workers}
            for _ in range(repetitions):
                for name, worker in workers.items():
                    timings[name].append(worker.time(prompt, generated))
                if is_quick and sum(t.wall_s for t in timings["ragctl"]) > _QUICK_SECONDS_PER_LENGTH:
                    break
            for name, worker in workers.items():
                row = _row(name, length, generated, timings[name], worker.peak_bytes)
                rows.append(row | worker.other_rates(prompt))
        yield Progress("bench", len(lengths), len(lengths), "prompt lengths")

    conditions: dict[str, Value] = {
        "model": model.manifest.name,
        "kernel": model.manifest.kernel or model.manifest.precision,
        "provider": compute.provider,
        "threads": compute.threads,
        "generated_tokens": generated,
    }
    conditions |= {f"{name} engine": worker.settings for name, worker in workers.items()}
    notes = [
        "Medians. Decoding is greedy, one token a step, with no drafts and no cached prefix.",
        "copying_tok_s is not decoding: it is the ceiling for drafts from the prompt, with every draft accepted.",
        "four_clients_tok_s is the sum for four threads that decode at once.",
    ]
    return Report("generate", rows, conditions, notes + (ratios_to_peer(rows) if peers else []))


def _row(name: str, length: int, generated: int, timings: list[_Timing], peak_bytes: int) -> dict[str, Value]:
    first_token_s = median(t.first_token_s for t in timings)
    gpu_use = [t.gpu_percent for t in timings if t.gpu_percent is not None]
    return {
        "engine": name,
        "prompt_tokens": length,
        "runs": len(timings),
        "first_token_s": round(first_token_s, 4),
        "prefill_tok_s": round(length / first_token_s, 1),
        "decode_tok_s": round((generated - 1) / median(t.decode_s for t in timings), 1),
        "wall_s": round(median(t.wall_s for t in timings), 3),
        "cpu_percent": round(100 * median(t.cpu_s / t.wall_s for t in timings)),
        **({"gpu_percent": round(median(gpu_use))} if gpu_use else {}),
        "peak_mb": round(peak_bytes / 1e6),
    }


def ratios_to_peer(rows: list[dict[str, Value]]) -> list[str]:
    """At each length, ragctl's row comes first and the peer's settings follow."""

    def ratios(column: str) -> str:
        lengths = groupby(rows, key=lambda row: row["prompt_tokens"])
        rates = ([float(row[column] or 0) for row in group] for _, group in lengths)
        return ", ".join(f"{ours / max(theirs):.2f}x" for ours, *theirs in rates)

    return [
        f"{phase.title()} against llama.cpp's best setting, by prompt length: {ratios(f'{phase}_tok_s')}."
        for phase in ("prefill", "decode")
    ]


class _Ragctl:
    def __init__(self, model: Model, compute: Compute, generated: int) -> None:
        self._engine = load_generator(model, compute)
        self._generated = generated
        self._decoder: Decoder | None = None
        self.settings = self._engine.name

    def begin(self, prompt: Sequence[int]) -> Logits:
        if self._decoder:
            self._decoder.close()
        self._decoder = self._engine.start(len(prompt) + self._generated)
        return self._decoder.prefill(prompt)

    def step(self, token: int) -> Logits:
        assert self._decoder
        return self._decoder.step(token)

    def copying_rate(self, prompt: list[int]) -> float | None:
        """Tokens a second for an answer that copies the prompt just read, if the engine can check drafts."""
        if not (self._decoder and self._engine.max_draft):
            return None
        self._decoder.rewind(len(prompt))
        answer, width = list(islice(cycle(prompt), self._generated)), self._engine.max_draft + 1
        started = time.perf_counter()
        for start in range(0, len(answer), width):
            self._decoder.verify(answer[start : start + width]).argmax(axis=1)
        return round(len(answer) / (time.perf_counter() - started), 1)

    def shared_rate(self, prompt: list[int]) -> float:
        def decode(decoder: Decoder, logits: Logits) -> None:
            with closing(decoder):
                for _ in range(self._generated):
                    logits = decoder.step(int(logits.argmax()))

        decoders = [self._engine.start(len(prompt) + self._generated, batched=True) for _ in range(_CLIENTS)]
        firsts = [decoder.prefill(prompt[skipped:]) for skipped, decoder in enumerate(decoders)]
        started = time.perf_counter()
        with ThreadPoolExecutor(_CLIENTS) as clients:
            list(clients.map(decode, decoders, firsts))
        return round(_CLIENTS * self._generated / (time.perf_counter() - started), 1)


_Contender = _Ragctl | LlamaCppPeer


class _Worker:
    """The parent's end of a contender's process, which ends with `stack`."""

    def __init__(
        self, make: Callable[[], _Contender], stack: ExitStack, gpu: Callable[[], float] | None
    ) -> None:
        self._gpu = gpu
        interrupts_go_to_the_parent = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
        self._pool = stack.enter_context(
            multiprocessing.get_context("spawn").Pool(1, interrupts_go_to_the_parent)
        )
        pid, self.settings = self._pool.apply(_host, (make,))
        self._process = psutil.Process(pid)
        self.peak_bytes = 0

    def time(self, prompt: list[int], generated: int) -> _Timing:
        pending = self._pool.apply_async(_time, (prompt, generated))
        gpu_use = []
        while True:
            pending.wait(_POLL_SECONDS)
            self.peak_bytes = max(self.peak_bytes, self._process.memory_info().rss)
            if self._gpu:
                gpu_use.append(self._gpu())
            if pending.ready():
                return replace(pending.get(), gpu_percent=fmean(gpu_use) if gpu_use else None)

    def other_rates(self, prompt: list[int]) -> dict[str, Value]:
        return self._pool.apply(_other_rates, (prompt,))


_hosted: _Contender  # in a worker's process


def _host(make: Callable[[], _Contender]) -> tuple[int, str]:
    global _hosted
    _hosted = make()
    return os.getpid(), _hosted.settings


def _other_rates(prompt: list[int]) -> dict[str, Value]:
    ours = _hosted if isinstance(_hosted, _Ragctl) else None
    return {
        "copying_tok_s": ours.copying_rate(prompt) if ours else None,
        "four_clients_tok_s": ours.shared_rate(prompt) if ours else None,
    }


def _time(prompt: list[int], generated: int) -> _Timing:
    cpu_started, started = time.process_time(), time.perf_counter()
    token = int(_hosted.begin(prompt).argmax())
    first_token = time.perf_counter()
    for _ in range(generated - 1):
        token = int(_hosted.step(token).argmax())
    return _Timing(
        first_token - started, time.perf_counter() - first_token, time.process_time() - cpu_started
    )
