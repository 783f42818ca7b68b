"""An encoder's layers as CUDA graphs: in training, launching their kernels costs more than running them."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from raysem.encoder.torch_private import add_each
from raysem.errors import RaysemError

LENGTH_STEP, ROWS_STEP = 16, 4
"""Batches are padded to multiples of these, so that few shapes need recording."""

Layers = Callable[[Tensor, Tensor], Tensor]
"""From embedded tokens [batch, length, width] and their mask to the last states."""


class Graphs:
    """One recording for each shape. They share their memory, so each forward pass must be followed by its backward one.

    That adds to the weights' `grad` in place, which must therefore be zeroed and never set to None.
    """

    def __init__(self, weights: Sequence[nn.Parameter]) -> None:
        self.weights = [each for each in weights if each.requires_grad]
        self.pool = torch.cuda.graph_pool_handle()
        self.stream = torch.cuda.Stream()
        self.latest: object = None
        self._recordings: dict[tuple[Any, ...], _Recording] = {}

    def __call__(self, make_layers: Callable[[], Layers], embedded: Tensor, mask: Tensor) -> Tensor:
        if (key := (*embedded.shape, embedded.requires_grad)) not in self._recordings:
            with torch.random.fork_rng([embedded.device]):  # A resumed run records at other steps.
                self._recordings[key] = _Recording(self, make_layers(), embedded, mask)
        return _Replay.apply(self, self._recordings[key], embedded, mask, torch.empty(0, requires_grad=True))


class _Recording:
    def __init__(self, graphs: Graphs, layers: Layers, embedded: Tensor, mask: Tensor) -> None:
        self.layers = layers  # It may hold tensors that the graphs read.
        self.embedded, self.mask = embedded.detach().clone().requires_grad_(embedded.requires_grad), mask.clone()
        wanted = [*graphs.weights, *([self.embedded] if embedded.requires_grad else [])]
        graphs.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(graphs.stream):  # Libraries set themselves up in a first run, which cannot be recorded.
            torch.autograd.grad(layers(self.embedded, self.mask).sum(), wanted)
        torch.cuda.current_stream().wait_stream(graphs.stream)
        for weights in graphs.weights:
            weights.grad = torch.zeros_like(weights) if weights.grad is None else weights.grad
        self.forward, self.backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.forward, graphs.pool, graphs.stream, "thread_local"):
            states = layers(self.embedded, self.mask)
        self.states, self.states_grad = states.detach(), torch.empty_like(states)
        with torch.cuda.graph(self.backward, graphs.pool, graphs.stream, "thread_local"):
            found = torch.autograd.grad(states, wanted, self.states_grad)
            add_each([weights.grad for weights in graphs.weights], found[: len(graphs.weights)])
        self.embedded_grad = found[-1] if embedded.requires_grad else None


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, graphs: Graphs, recording: _Recording, embedded: Tensor, mask: Tensor, _: Tensor) -> Tensor:
        """The last argument only sees to it that `backward` is called when the embeddings are frozen."""
        ctx.graphs, ctx.recording = graphs, recording
        graphs.latest = ctx.mark = object()
        recording.embedded.copy_(embedded)
        recording.mask.copy_(mask)
        recording.forward.replay()
        return recording.states.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        if ctx.graphs.latest is not ctx.mark:
            raise RaysemError("The encoder ran again before its backward pass, which overwrote what that needs.")
        recording = ctx.recording
        recording.states_grad.copy_(gradient)
        recording.backward.replay()
        return None, None, None if recording.embedded_grad is None else recording.embedded_grad.clone(), None, None
