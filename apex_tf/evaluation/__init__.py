"""Metrics, reports, the paper's experiments, and studies with people."""

from typing import Any

Report = dict[str, Any]  # Figures by name; None for one that does not apply.
