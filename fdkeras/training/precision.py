"""Chooses the precision policy for training."""

from pathlib import Path

import tensorflow as tf

from fdkeras.errors import check_choice

POLICIES = ("float32", "mixed_bfloat16", "mixed_float16")
_CPU_INFO = Path("/proc/cpuinfo")


def choose_policy(precision: str) -> str:
    """For "auto": mixed precision on a GPU and on a CPU with native bfloat16, and else float32."""
    check_choice("precision", precision, ["auto", *POLICIES])
    if precision != "auto":
        return precision
    if gpus := tf.config.get_visible_devices("GPU"):
        capability = tf.config.experimental.get_device_details(gpus[0]).get("compute_capability", (0, 0))
        return "mixed_bfloat16" if capability >= (8, 0) else "mixed_float16"
    flags = _CPU_INFO.read_text().split() if _CPU_INFO.exists() else []
    return "mixed_bfloat16" if {"avx512_bf16", "amx_bf16"} & set(flags) else "float32"
