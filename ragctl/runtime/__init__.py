"""Running models. Importing this package turns off the runtimes' telemetry and loads nothing else."""

import os

# onnxruntime and onnxruntime-genai report usage by default, and read this variable only as they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# On a CPU, its plain attention is the quicker at the lengths that ragctl reads, by a few percent of each pass.
os.environ.setdefault("ORT_GQA_DISABLE_FLASH_ATTENTION", "1")
