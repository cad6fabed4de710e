"""PipeRAG against synchronous retrieval, with the index in another ragctl behind a link of several delays."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, stdev
from urllib.parse import urlsplit

from experiments.continuation import TOKENS, Run, Text, continue_text
from experiments.proxy import delaying
from ragctl.answer.prefetch.performance import PerformanceModel
from ragctl.answer.prefetch.planning import Retrieving, retrieving
from ragctl.answer.prefetch.schedule import Schedule
from ragctl.answer.tools import Documents
from ragctl.bench.processes import environment, warm_server
from ragctl.bench.report import Value
from ragctl.config.tokens import new_token
from ragctl.contract.events import Progress, Stream
from ragctl.contract.requests import AskRequest
from ragctl.models import Model, Role
from ragctl.service import Service
from ragctl.store.scope import Scope

NOTE = (
    "Rows with a round trip search a `ragctl serve --http` on this machine, through a proxy that delays them."
)

_INTERVAL = 16
# How long a retrieval is to take, in intervals of decoding. At 1 the two stages are balanced.
_SHARES = (0.25, 0.5, 0.9, 1.5, 2.5)
_TRIPS = 2  # of a retrieval: the search, and the scoring of what is new


def run(local: Service, texts: Sequence[Text]) -> Stream[list[dict[str, Value]]]:
    model = yield from local.model(Role.GENERATOR)
    token = new_token()
    env = environment(local.settings, local.settings.home / "bench" / "remote") | {"RAGCTL_TOKEN": token}
    with (
        warm_server(env, "--http", "0") as (_, url),
        delaying(("127.0.0.1", urlsplit(url).port or 0)) as link,
    ):
        service = local.under(replace(local.settings, remote=f"http://127.0.0.1:{link.port}", token=token))
        trials = _Trials(service, model, (yield from service.searcher(Scope())))
        interval_s, retrieval_s = trials.stage_seconds(texts[0])
        rows = []
        for number, share in enumerate(_SHARES):
            link.round_trip = max(share * interval_s - retrieval_s, 0) / _TRIPS
            # Past balance a retrieval can hide only if it is collected that many intervals later.
            chosen = trials.planned(texts[0], staleness=math.ceil(share) * _INTERVAL)
            pairs: list[tuple[Run, Run]] = []
            for text in texts:  # in turns, so that drift in the machine meets both
                yield Progress(
                    "continuing", number * len(texts) + len(pairs), len(_SHARES) * len(texts), "texts"
                )
                pairs.append((trials.once(text, _synchronous(chosen)), trials.once(text, chosen)))
            rows.append({"round_trip_s": link.round_trip, **_compared(chosen, pairs)})
    return rows


class _Trials:
    def __init__(self, service: Service, model: Model, search: Documents) -> None:
        self._service = service
        self._model = model
        self._search = search

    def once(self, text: Text, chosen: Retrieving) -> Run:
        return continue_text(self._service, self._model, text, chosen, self._search, self._search)

    def stage_seconds(self, text: Text) -> tuple[float, float]:
        """With no delay: what an interval takes to write, and a retrieval to make."""
        trial = self.once(text, _synchronous(self._plan(PerformanceModel(), _INTERVAL)))
        return _writing(trial) * _INTERVAL / TOKENS, fmean(record.seconds for record in trial.retrievals)

    def planned(self, text: Text, staleness: int) -> Retrieving:
        """As `ask` would, after one answer over this link."""
        costs = PerformanceModel()
        first = self._plan(costs, staleness)
        costs.learn(self.once(text, first).stages, TOKENS, first.effort, self._search.vectors)
        return self._plan(costs, staleness)

    def _plan(self, costs: PerformanceModel, staleness: int) -> Retrieving:
        request = AskRequest("?", interval=_INTERVAL, staleness=staleness)
        return retrieving(request, costs, self._search.vectors, remote=True)


def _synchronous(chosen: Retrieving) -> Retrieving:
    return chosen._replace(schedule=Schedule(_INTERVAL, 0))


def _waited(trial: Run) -> float:
    return sum(record.waited_s for record in trial.retrievals)


def _writing(trial: Run) -> float:
    return trial.seconds - _waited(trial)


def _compared(chosen: Retrieving, pairs: Sequence[tuple[Run, Run]]) -> dict[str, Value]:
    assert chosen.schedule
    sync, pipelined = zip(*pairs, strict=True)
    gains = [fresh.seconds / stale.seconds for fresh, stale in pairs]
    losses = [stale.loss - fresh.loss for fresh, stale in pairs]
    return {
        "retrieval_share": sum(map(_waited, sync)) / sum(map(_writing, sync)),
        "staleness": chosen.schedule.staleness,
        "ef_search": chosen.effort.expansion,
        "texts": len(pairs),
        "generator_alone_s": fmean(map(_writing, sync)),
        "sync_s": fmean(trial.seconds for trial in sync),
        "pipelined_s": fmean(trial.seconds for trial in pipelined),
        "speed_up": fmean(gains),
        "speed_up_error": _standard_error(gains),
        "wait_hidden": 1 - sum(map(_waited, pipelined)) / sum(map(_waited, sync)),
        "sync_new_evidence": _new_evidence(sync),
        "pipelined_new_evidence": _new_evidence(pipelined),
        "sync_perplexity": math.exp(fmean(trial.loss for trial in sync)),
        "pipelined_perplexity": math.exp(fmean(trial.loss for trial in pipelined)),
        "log_ratio_error": _standard_error(losses),
    }


def _new_evidence(trials: Sequence[Run]) -> int:
    """With none, the two perplexities are equal whatever the staleness."""
    return sum(record.new_evidence for trial in trials for record in trial.retrievals)


def _standard_error(values: Sequence[float]) -> float | None:
    return stdev(values) / math.sqrt(len(values)) if values[1:] else None
