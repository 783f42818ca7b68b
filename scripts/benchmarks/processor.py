"""What the processor can do, which decides how fast both sides are."""

import torch

NAMED = ("avx2", "avx512_f", "avx512_vnni", "avx_vnni", "avx512_bf16", "amx_bf16", "amx_int8", "neon")


def instruction_sets() -> list[str]:
    return [name for name in NAMED if torch.cpu.get_capabilities().get(name)]


def has_bf16() -> bool:
    return bool({"avx512_bf16", "amx_bf16"}.intersection(instruction_sets()))
