"""Text in, scores out. Nothing here knows of Kafka or policies."""

import os

# ONNX Runtime's wheels report to their maker unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
