"""The client's side of a private query. It sends ciphertexts and the numbers of buckets, and nothing else."""

import base64
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.passages import Passage
from ragctl.contract.timeline import Timeline
from ragctl.search.private.buckets import BUCKETS_A_REQUEST, bucket_count
from ragctl.search.private.scheme import Asker
from ragctl.store.flat_chunks import passage_from_json
from ragctl.store.http import Calls
from ragctl.store.vectors.exact import cosines


def search_privately(
    server: Calls, query: NDArray[np.float32], count: int, timeline: Timeline
) -> list[Passage]:
    """What an exact vector search gives."""
    with timeline.stage("encrypt"):
        asker = Asker(query)
        encrypted = asker.encrypted()
    with timeline.stage("score"):
        reply = server.call("private_scores", query=encrypted)
    with timeline.stage("decrypt"):
        rough = asker.products(reply["products"], len(reply["lengths"])) / reply["lengths"]
    # The query was rounded, so any vector this close to the last of the best may belong among them.
    contenders = np.flatnonzero(rough >= np.sort(rough)[-count:][0] - 2 * asker.error)
    buckets = np.unique(contenders % bucket_count(len(rough))).tolist()  # in an order that tells no rank
    with timeline.stage("fetch", size=len(buckets)):
        batches = (buckets[at : at + BUCKETS_A_REQUEST] for at in range(0, len(buckets), BUCKETS_A_REQUEST))
        entries = [
            entry
            for batch in batches
            for entry in server.call("private_buckets", version=reply["version"], buckets=batch)
        ]
    vectors = np.array([np.frombuffer(base64.b64decode(entry["vector"]), np.int8) for entry in entries])
    scored = zip(cosines(vectors, query).tolist(), (entry["passage"] for entry in entries), strict=True)
    best = sorted(scored, key=lambda pair: (-pair[0], pair[1]["path"], pair[1]["id"]))[:count]
    return [replace(passage_from_json(passage), score=score) for score, passage in best]
