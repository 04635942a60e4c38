"""The paper's networks. Each maps windows [task, window, week] to the next value [task, window].

The paper gives the sizes of its BiGRU only, so the rivals get the same depth, width and dropout.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import torch
from torch import Generator, Tensor
from torch.nn.functional import pad

from models.nn.gru import GRU
from models.nn.layers import Params, Randomness, dense, dropout, init_dense, linear, uniform
from models.paper.recipe import Recipe


@dataclass(frozen=True)
class Network(ABC):
    """A body that turns a window into features, dropout, and a linear head."""

    hidden: int = Recipe.hidden
    layers: int = Recipe.layers
    dropout: float = Recipe.dropout
    window: int = Recipe.window
    fixed = frozenset[str]()  # the parameters that are not learnt

    def init(self, generator: Generator) -> dict[str, Tensor]:
        return self.init_body(generator) | init_dense("head", self.width, 1, generator)

    def __call__(self, params: Params, windows: Tensor, generator: Randomness = None) -> Tensor:
        """Dropout acts only when a generator is given."""
        features = self.body(params, windows.unsqueeze(-1), generator)
        return dense(params, "head", dropout(features, self.dropout, generator)).squeeze(-1)

    @property
    def width(self) -> int:
        return self.hidden

    @abstractmethod
    def init_body(self, generator: Generator) -> dict[str, Tensor]: ...

    @abstractmethod
    def body(self, params: Params, steps: Tensor, generator: Randomness) -> Tensor:
        """[task, window, week, 1] -> [task, window, width]."""

    def _init_stack(self, name: str, inputs: int, generator: Generator, taps: int = 1) -> dict[str, Tensor]:
        params: dict[str, Tensor] = {}
        for layer in range(self.layers):
            params |= init_dense(
                f"{name}{layer}", taps * (self.hidden if layer else inputs), self.hidden, generator
            )
        return params


class Gru(Network):
    bidirectional = False

    @property
    def gru(self) -> GRU:
        return GRU(1, self.hidden, self.layers, self.bidirectional, self.dropout)

    @property
    def width(self) -> int:
        return self.gru.width

    def init_body(self, generator: Generator) -> dict[str, Tensor]:
        return self.gru.init(generator)

    def body(self, params: Params, steps: Tensor, generator: Randomness) -> Tensor:
        return self.gru.last_output(params, steps, generator)


class BiGru(Gru):
    bidirectional = True


class AttentionGru(Gru):
    """The GRU's outputs, averaged over the weeks with weights from additive attention."""

    def init_body(self, generator: Generator) -> dict[str, Tensor]:
        attention = init_dense("attention", self.width, self.width, generator)
        return (
            super().init_body(generator)
            | attention
            | {"score": uniform((1, self.width), self.width, generator)}
        )

    def body(self, params: Params, steps: Tensor, generator: Randomness) -> Tensor:
        outputs = self.gru.outputs(params, steps, generator)
        scores = linear(torch.tanh(dense(params, "attention", outputs)), params["score"])
        return (scores.softmax(dim=-2) * outputs).sum(dim=-2)


class Lstm(Network):
    def init_body(self, generator: Generator) -> dict[str, Tensor]:
        gates = 4 * self.hidden
        return {
            f"lstm{layer}.{name}": uniform(shape, self.hidden, generator)
            for layer in range(self.layers)
            for name, shape in (
                ("weight", (gates, self.hidden if layer else 1)),
                ("recurrent", (gates, self.hidden)),
                ("bias", (gates,)),
            )
        }

    def body(self, params: Params, steps: Tensor, generator: Randomness) -> Tensor:
        for layer in range(self.layers):
            steps = dropout(steps, self.dropout if layer else 0, generator)
            memory = state = steps.new_zeros(*steps.shape[:2], self.hidden)
            states = []
            for from_input in dense(params, f"lstm{layer}", steps).unbind(-2):
                gates = from_input + linear(state, params[f"lstm{layer}.recurrent"])
                admit, keep, new, show = gates.chunk(4, dim=-1)
                memory = keep.sigmoid() * memory + admit.sigmoid() * new.tanh()
                state = show.sigmoid() * memory.tanh()
                states.append(state)
            steps = torch.stack(states, dim=-2)
        return state


class AisLstm(Lstm):
    """Adaptive input selection: a second network reads the window and weights each week for the LSTM."""

    def init_body(self, generator: Generator) -> dict[str, Tensor]:
        selector = init_dense("selector0", self.window, self.hidden, generator)
        return (
            super().init_body(generator)
            | selector
            | init_dense("selector1", self.hidden, self.window, generator)
        )

    def body(self, params: Params, steps: Tensor, generator: Randomness) -> Tensor:
        chosen = dense(params, "selector1", dense(params, "selector0", steps.squeeze(-1)).tanh()).sigmoid()
        return super().body(params, steps * chosen.unsqueeze(-1), generator)


class Tcn(Network):
    """Residual blocks of two causal convolutions of width 2, whose dilation doubles from block to block."""

    def init_body(self, generator: Generator) -> dict[str, Tensor]:
        first = self._init_stack("first", 1, generator, taps=2)
        second = self._init_stack("second", self.hidden, generator, taps=2)
        return first | second | init_dense("widen", 1, self.hidden, generator)

    def body(self, params: Params, steps: Tensor, generator: Randomness) -> Tensor:
        for block in range(self.layers):
            skip = steps if block else dense(params, "widen", steps)
            for name in (f"first{block}", f"second{block}"):
                earlier = pad(steps, (0, 0, 2**block, 0))[..., : steps.shape[-2], :]
                steps = dense(params, name, torch.cat([earlier, steps], dim=-1)).relu()
                steps = dropout(steps, self.dropout, generator)
            steps = (steps + skip).relu()
        return steps[..., -1, :]


class Bp(Network):
    """A multilayer perceptron."""

    def init_body(self, generator: Generator) -> dict[str, Tensor]:
        return self._init_stack("layer", self.window, generator)

    def body(self, params: Params, steps: Tensor, generator: Randomness) -> Tensor:
        features = steps.squeeze(-1)
        for layer in range(self.layers):
            features = dense(
                params, f"layer{layer}", dropout(features, self.dropout if layer else 0, generator)
            ).relu()
        return features


NETWORKS: dict[str, type[Network]] = {
    "bigru": BiGru,
    "gru": Gru,
    "lstm": Lstm,
    "attention-gru": AttentionGru,
    "ais-lstm": AisLstm,
    "tcn": Tcn,
    "bp": Bp,
}
