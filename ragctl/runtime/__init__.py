"""Running models. Importing this package turns off the runtimes' telemetry and loads nothing else."""

import os

# onnxruntime and onnxruntime-genai report usage by default, and read this variable only as they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
