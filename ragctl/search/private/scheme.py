"""Exact dot products between an encrypted query and plain int8 vectors, under BFV.

Multiplying polynomials convolves their coefficients. A plaintext holds `_SLICE` dimensions of each of `_BLOCK`
vectors, and a ciphertext the query's same dimensions reversed, so every `_SLICE`th coefficient of their product is
one vector's partial dot product. Adding up the slices completes it. That takes no rotation, so no key is sent.
"""

import base64
import math
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.errors import InputError, missing_extra

try:
    from tenseal import sealapi as seal
except ImportError as error:
    raise missing_extra("private", "A private query") from error

_DEGREE = 2048
_PLAIN_MODULUS = 1 << 24
_SLICE = 8  # a larger one shortens the query and lengthens the reply
_BLOCK = _DEGREE // _SLICE


class Asker:
    """The client's side. Its key is made for one query, and never leaves it."""

    def __init__(self, query: NDArray[np.float32]) -> None:
        """`query` is a unit vector."""
        root = math.sqrt(len(query))
        # As fine as it can be while no product with an int8 vector passes half the modulus.
        self._scale = _PLAIN_MODULUS / 2 / (128 * root) - root / 2
        self._rounded = np.rint(query.astype(np.float64) * self._scale).astype(np.int64)
        self.error = float(np.linalg.norm(self._rounded / self._scale - query))  # bounds that of any cosine
        self._key = seal.KeyGenerator(_context()).secret_key()

    def encrypted(self) -> list[str]:
        encryptor = seal.Encryptor(_context(), self._key)
        slices = _padded(self._rounded[None], 1).reshape(-1, _SLICE)
        return _saved(encryptor.encrypt_symmetric(_polynomial(values[::-1])) for values in slices)

    def products(self, reply: Sequence[str], count: int) -> NDArray[np.float64]:
        """The query's dot product with each of the `count` vectors."""
        decryptor, residues = seal.Decryptor(_context(), self._key), list[int]()
        for ciphertext in _loaded(reply):
            plain = seal.Plaintext()
            decryptor.decrypt(ciphertext, plain)
            plain.resize(_DEGREE)  # its leading zeros were dropped
            residues += map(plain.data, range(_SLICE - 1, _DEGREE, _SLICE))
        half = _PLAIN_MODULUS // 2
        return np.asarray(((np.array(residues[:count]) + half) % _PLAIN_MODULUS - half) / self._scale)


class Scorer:
    """The server's side. Packing the vectors takes far longer than scoring them, so it is kept."""

    def __init__(self, vectors: NDArray[np.int8]) -> None:
        self._evaluator = seal.Evaluator(_context())
        padded = _padded(vectors, _BLOCK)
        self._slices = padded.shape[1] // _SLICE
        blocks = padded.reshape(-1, _BLOCK, self._slices, _SLICE).transpose(0, 2, 1, 3)
        # SEAL refuses to multiply by zero.
        self._blocks = [
            {at: self._transformed(values.ravel()) for at, values in enumerate(block) if values.any()}
            for block in blocks
        ]

    def products(self, query: Sequence[str]) -> list[str]:
        evaluator, slices = self._evaluator, _loaded(query)
        if len(slices) != self._slices:
            raise InputError(
                "bad_request", "The encrypted query has other dimensions than the index's vectors."
            )
        for ciphertext in slices:
            evaluator.transform_to_ntt_inplace(ciphertext)
        return _saved(self._sum(slices, block) for block in self._blocks)

    def _sum(self, slices: Sequence[Any], block: dict[int, Any]) -> Any:
        total, products = seal.Ciphertext(), [seal.Ciphertext() for _ in block]
        for (at, plain), product in zip(block.items(), products, strict=True):
            self._evaluator.multiply_plain(slices[at], plain, product)
        self._evaluator.add_many(products, total)
        self._evaluator.transform_from_ntt_inplace(total)
        return total

    def _transformed(self, values: NDArray[np.int8]) -> Any:
        plain = _polynomial(values)
        self._evaluator.transform_to_ntt_inplace(plain, _context().first_parms_id())
        return plain


@cache
def _context() -> Any:
    level = seal.SEC_LEVEL_TYPE.TC128
    parameters = seal.EncryptionParameters(seal.SCHEME_TYPE.BFV)
    parameters.set_poly_modulus_degree(_DEGREE)
    parameters.set_coeff_modulus(seal.CoeffModulus.BFVDefault(_DEGREE, level))
    parameters.set_plain_modulus(_PLAIN_MODULUS)
    return seal.SEALContext(parameters, True, level)


def _padded(vectors: NDArray[Any], rows: int) -> NDArray[Any]:
    return np.pad(vectors, [(0, -len(vectors) % rows), (0, -vectors.shape[1] % _SLICE)])


def _polynomial(coefficients: NDArray[Any]) -> Any:
    """The bindings take coefficients only as text, highest power first."""
    residues = (coefficients[::-1].astype(np.int64) % _PLAIN_MODULUS).tolist()
    return seal.Plaintext(_template(len(residues)) % tuple(residues))


@cache
def _template(length: int) -> str:
    return " + ".join(f"%Xx^{power}" for power in reversed(range(length))).removesuffix("x^0")


def _saved(ciphertexts: Iterable[Any]) -> list[str]:
    """The bindings serialise only to files. Nothing but ciphertext is written."""
    with tempfile.TemporaryDirectory(prefix="ragctl-") as folder:
        encoded = []
        for number, ciphertext in enumerate(ciphertexts):
            file = Path(folder, str(number))
            ciphertext.save(str(file))
            encoded.append(base64.b64encode(file.read_bytes()).decode())
    return encoded


def _loaded(encoded: Sequence[str]) -> list[Any]:
    with tempfile.TemporaryDirectory(prefix="ragctl-") as folder:
        ciphertexts = [seal.Ciphertext() for _ in encoded]
        for number, (text, ciphertext) in enumerate(zip(encoded, ciphertexts, strict=True)):
            file = Path(folder, str(number))
            try:
                file.write_bytes(base64.b64decode(text))
                ciphertext.load(_context(), str(file))
                if ciphertext.size() != 2 or ciphertext.is_ntt_form() or ciphertext.is_transparent():
                    raise ValueError("it has another form")
            except (ValueError, RuntimeError) as error:
                raise InputError(
                    "bad_request", f"That is not a ciphertext of a private query: {error}."
                ) from None
    return ciphertexts
