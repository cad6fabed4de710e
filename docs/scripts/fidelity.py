"""Compare built models with transformers running their checkpoint in fp32. Needs the [build] extra.

    python docs/scripts/fidelity.py SQUAD_JSON CHECKPOINT_FOLDER MODEL_FOLDER...

The sample is the second paragraph of each SQuAD article, with its first question.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers

from ragctl import models
from ragctl.models import Model, Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.runtime.encoders.judge import Judge
from ragctl.runtime.encoders.reranker import Reranker
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.load import load_generator

COMPUTE = Compute(threads=1)
PROMPT_TOKENS, DECODED_TOKENS = 32, 48

Sample = list[tuple[str, str]]  # (question, paragraph)
Comparison = Callable[[Model], str]


def embedder(checkpoint: Path, first: Model, sample: Sample) -> Comparison:
    manifest, texts = first.manifest, [paragraph for _, paragraph in sample]
    inputs = [(manifest.document_prefix + text,) for text in texts]
    states = [
        o.last_hidden_state[0] for o in run_encoder("AutoModel", checkpoint, manifest.max_tokens, inputs)
    ]
    pool = {"mean": lambda x: x.mean(0), "cls": lambda x: x[0], "max": lambda x: x.amax(0)}[manifest.pooling]
    expected = torch.nn.functional.normalize(torch.stack([pool(x) for x in states])).numpy()

    def compare(model: Model) -> str:
        actual = Embedder(model, COMPUTE).embed_documents(texts)
        cosines = (actual * expected).sum(axis=1)
        return f"{largest_gap(actual, expected)}, cosine mean {cosines.mean():.4f}, least {cosines.min():.4f}"

    return compare


def reranker(checkpoint: Path, first: Model, sample: Sample) -> Comparison:
    outputs = run_encoder("AutoModelForSequenceClassification", checkpoint, first.manifest.max_tokens, sample)
    expected = np.array([output.logits.item() for output in outputs])

    def compare(model: Model) -> str:
        scorer = Reranker(model, COMPUTE)
        return largest_gap(np.array([scorer.score(q, [paragraph])[0] for q, paragraph in sample]), expected)

    return compare


def judge(checkpoint: Path, first: Model, sample: Sample) -> Comparison:
    """Each question is put with its paragraph, and the first token of the reply is scored."""
    prompts = [f"{paragraph}\n\n{question}" for question, paragraph in sample]
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(checkpoint, dtype=torch.float32)
    start = torch.tensor([[network.config.decoder_start_token_id]])
    outputs = [
        network(**tokenizer(prompt, return_tensors="pt"), decoder_input_ids=start) for prompt in prompts
    ]
    expected = torch.stack([output.logits[0, 0] for output in outputs]).log_softmax(-1).numpy()

    def compare(model: Model) -> str:
        actual = np.array([reading.log_probs for reading in Judge(model, COMPUTE).read(prompts)])
        same = (actual.argmax(-1) == expected.argmax(-1)).sum()
        return f"{largest_gap(actual, expected)}, same first token {same} of {len(sample)}"

    return compare


def generator(checkpoint: Path, first: Model, sample: Sample) -> Comparison:
    """Each paragraph's start is read as a prompt. Then its true tokens are decoded one by one, and scored."""
    chat = ChatTokenizer(first)
    opening, _ = chat.frame("Answer the question.")
    cut = len(opening) + PROMPT_TOKENS
    texts = [opening + chat.encode(text)[: PROMPT_TOKENS + DECODED_TOKENS + 1] for _, text in sample]
    texts = [ids for ids in texts if len(ids) > cut + 1]
    targets = torch.tensor([token for ids in texts for token in ids[cut + 1 :]])
    network = transformers.AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32)
    expected = torch.cat([network(torch.tensor([ids])).logits[0, cut:-1] for ids in texts]).log_softmax(-1)

    def perplexity(log_probabilities: torch.Tensor) -> float:
        return torch.nn.functional.nll_loss(log_probabilities, targets).exp().item()

    def compare(model: Model) -> str:
        engine, rows = load_generator(model, COMPUTE), []
        for ids in texts:
            decoder = engine.start(len(ids), ids[:cut])
            rows += [decoder.step(token) for token in ids[cut:-1]]
            decoder.close()
        actual = torch.from_numpy(np.array(rows)).log_softmax(-1)
        divergence = (expected.exp() * (expected - actual)).sum(-1).mean()
        agreement = (actual.argmax(-1) == expected.argmax(-1)).float().mean()
        return (
            f"{largest_gap(actual.numpy(), expected.numpy())}, KL {divergence:.4f}, top-1 {agreement:.1%}, "
            f"perplexity {perplexity(actual):.2f} against {perplexity(expected):.2f} on {len(rows)} tokens"
        )

    return compare


def run_encoder(head: str, checkpoint: Path, max_tokens: int, inputs: list[tuple[str, ...]]) -> list:
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    network = getattr(transformers, head).from_pretrained(checkpoint, dtype=torch.float32)
    options = {"truncation": True, "max_length": max_tokens, "return_tensors": "pt"}
    return [network(**tokenizer(*texts, **options)) for texts in inputs]


def largest_gap(actual: np.ndarray, expected: np.ndarray) -> str:
    return f"largest difference {np.abs(actual - expected).max():.1e}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("squad", type=Path)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    arguments = parser.parse_args()

    paragraphs = [article["paragraphs"][1] for article in json.loads(arguments.squad.read_bytes())["data"]]
    sample = [(paragraph["qas"][0]["question"], paragraph["context"]) for paragraph in paragraphs]
    built = [models.load(folder) for folder in arguments.models]
    prepare = {
        Role.EMBEDDER: embedder,
        Role.RERANKER: reranker,
        Role.JUDGE: judge,
        Role.GENERATOR: generator,
    }
    torch.set_grad_enabled(False)
    torch.set_num_threads(COMPUTE.threads)
    transformers.logging.disable_progress_bar()
    compare = prepare[built[0].manifest.role](arguments.checkpoint, built[0], sample)
    for model in built:
        print(
            f"{model.manifest.name} ({model.manifest.kernel or model.manifest.precision}): {compare(model)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
