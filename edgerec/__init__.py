"""edgerec tells a smart home what its residents will want to do next."""

import os

# onnxruntime reads this once, on import, and otherwise reports to its maker.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
