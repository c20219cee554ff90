"""Metrics, and the report that `apex-tf evaluate` prints."""
