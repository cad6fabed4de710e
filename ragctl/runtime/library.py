"""The one place that imports onnxruntime, once it is known that doing so will not crash the process."""

from ragctl.host.cxx_runtime import require_sound_cxx_runtime

require_sound_cxx_runtime()

import onnxruntime as ort  # noqa: E402

__all__ = ["ort"]
