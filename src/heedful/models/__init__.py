"""The runtime, the hub, the endpoint client and the shipped weights."""

import os

# ONNX Runtime and the hub's client report on their use unless told not to. Each reads its switch when it is
# imported, and Heedful imports neither before this.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
