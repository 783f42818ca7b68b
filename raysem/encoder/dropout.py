"""Dropout for a CPU, where drawing torch's own masks takes a tenth of a training step."""

import numpy as np
import torch
from torch import Tensor, nn


def dropout(values: Tensor, rate: float) -> Tensor:
    """Each value takes 16 random bits, so `rate` is met to within 1e-5. torch's generator still decides the masks."""
    if not rate or values.device.type != "cpu":
        return nn.functional.dropout(values, rate)
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(values.numel() // 4 + 1)
    kept = bits.view(np.uint16)[: values.numel()] >= (dropped := min(round(rate * 2**16), 2**16 - 1))
    return values * torch.from_numpy(kept * np.float32(2**16 / (2**16 - dropped))).view(values.shape)
