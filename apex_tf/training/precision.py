"""Mixed precision, where the hardware gains from it. Weights, losses and the exported model are always float32."""

import contextlib
from collections.abc import Iterator

import cpuinfo
import keras
import tensorflow as tf


def resolve(precision: str) -> str:
    if precision != "auto":
        return precision
    if gpus := tf.config.list_physical_devices("GPU"):
        capability = min(
            tf.config.experimental.get_device_details(gpu).get("compute_capability", (0, 0)) for gpu in gpus
        )
        return "bfloat16" if capability >= (8, 0) else "float16" if capability >= (7, 0) else "float32"
    return "bfloat16" if {"avx512_bf16", "amx_bf16"} & set(cpuinfo.get_cpu_info().get("flags", ())) else "float32"


@contextlib.contextmanager
def layers_in(precision: str) -> Iterator[None]:
    """Layers made inside compute in `precision`. The caller's own Keras policy comes back afterwards."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(precision if precision == "float32" else f"mixed_{precision}")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
