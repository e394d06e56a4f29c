"""From a torch module to a verified int8 ONNX file."""

import os

# onnxruntime reads this once, on import, and otherwise reports to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
