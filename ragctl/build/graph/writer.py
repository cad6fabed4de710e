"""Writing an ONNX graph whose weights go to disk as they are added, so a build holds one layer at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from ragctl.runtime.providers.session import GRAPH_FILE, WEIGHTS_FILE

_CONTRIB = "com.microsoft"
_INLINE_BYTES = 1024  # shape inference reads small constants, and only from the graph itself
_PAGE_BYTES = 4096  # onnxruntime maps external weights in place


class Graph:
    """Values are named by strings. An array given in a value's place becomes a constant."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._proto = onnx.GraphProto(name="ragctl")
        self._nodes = self._proto.node  # of the branch being written, if any
        self._serial = count()
        self._float_type: type = np.float32
        self._weights = (folder / WEIGHTS_FILE).open("wb")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._weights.close()
        if error is None:
            opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)]
            model = helper.make_model(
                self._proto, opset_imports=opsets, ir_version=10, producer_name="ragctl"
            )
            (self._folder / GRAPH_FILE).write_bytes(model.SerializeToString())

    def input(self, name: str, dtype: type, shape: list[int | str]) -> str:
        self._proto.input.append(helper.make_tensor_value_info(name, onnx_type(dtype), shape))
        return name

    def optional_input(self, name: str, default: NDArray[Any]) -> str:
        self._proto.initializer.append(numpy_helper.from_array(default, name))
        return self.input(name, default.dtype.type, list(default.shape))

    def output(self, name: str, shape: list[int | str]) -> None:
        self._proto.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))

    @contextmanager
    def computing_in(self, float_type: type) -> Iterator[None]:
        """Within this, fp32 constants are stored as `float_type`."""
        self._float_type = float_type
        yield
        self._float_type = np.float32

    def constant(self, array: NDArray[Any]) -> str:
        if array.dtype == np.float32:
            array = array.astype(self._float_type, copy=False)
        name = f"w{next(self._serial)}"
        if array.nbytes < _INLINE_BYTES:
            self._proto.initializer.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _PAGE_BYTES))
        tensor = self._proto.initializer.add(name=name, dims=array.shape, data_type=onnx_type(array.dtype))
        tensor.data_location = onnx.TensorProto.EXTERNAL
        place = {"location": WEIGHTS_FILE, "offset": self._weights.tell(), "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(np.ascontiguousarray(array).data)
        return name

    def op(self, kind: str, *inputs: str | NDArray[Any], name: str = "", **attributes: Any) -> str:
        """Add an operator with one output. A kind that starts with `ms.` is one of onnxruntime's own."""
        return self.multi_op(kind, *inputs, outputs=[name or None], **attributes)[0]

    def multi_op(
        self, kind: str, *inputs: str | NDArray[Any], outputs: list[str | None], **attributes: Any
    ) -> list[str]:
        """Add an operator. An output given as None gets a fresh name."""
        node = f"{kind}_{next(self._serial)}"
        sources = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        results = [f"{node}:{i}" if output is None else output for i, output in enumerate(outputs)]
        domain = _CONTRIB if kind.startswith("ms.") else ""
        self._nodes.append(
            helper.make_node(kind.removeprefix("ms."), sources, results, node, domain=domain, **attributes)
        )
        return results

    def choose(
        self, condition: str, if_true: Callable[[], list[str]], if_false: Callable[[], list[str]]
    ) -> list[str]:
        """Add both functions' operators. At run time, only those that `condition` selects will run."""
        then_branch, else_branch = self._branch(if_true), self._branch(if_false)
        outputs: list[str | None] = [None] * len(then_branch.output)
        return self.multi_op(
            "If", condition, outputs=outputs, then_branch=then_branch, else_branch=else_branch
        )

    def _branch(self, write: Callable[[], list[str]]) -> onnx.GraphProto:
        # Constants stay in the main graph. onnxruntime would keep a branch's own in memory twice, as
        # stored and as packed for its kernels.
        outer, branch = self._nodes, onnx.GraphProto(name=f"branch{next(self._serial)}")
        self._nodes = branch.node
        for result in write():
            branch.output.append(helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None))
        self._nodes = outer
        return branch


def onnx_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def int64s(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)
