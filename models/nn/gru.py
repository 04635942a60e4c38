"""PyTorch's GRU in tensor operations, since `nn.GRU` takes no per-task weights and, on a GPU, has no
second derivative. Parameters are named as `nn.GRU` names them, behind a prefix."""

from dataclasses import dataclass

import torch
from torch import Tensor

from models.nn.layers import Params, Randomness, dropout, linear, uniform


@dataclass(frozen=True)
class GRU:
    """Inputs are [task, window, time, feature]. Given a generator, dropout acts between layers."""

    inputs: int
    hidden: int
    layers: int = 1
    bidirectional: bool = True
    dropout: float = 0.0
    prefix: str = "gru."

    @property
    def width(self) -> int:
        """The number of features that come out."""
        return self.hidden * len(self._directions)

    @property
    def _directions(self) -> tuple[bool, ...]:
        return (False, True) if self.bidirectional else (False,)

    def init(self, generator: torch.Generator) -> dict[str, Tensor]:
        gates = 3 * self.hidden
        return {
            self._name(kind, layer, reverse): uniform(shape, self.hidden, generator)
            for layer in range(self.layers)
            for reverse in self._directions
            for kind, shape in (
                ("weight_ih", (gates, self.width if layer else self.inputs)),
                ("weight_hh", (gates, self.hidden)),
                ("bias_ih", (gates,)),
                ("bias_hh", (gates,)),
            )
        }

    def outputs(self, params: Params, inputs: Tensor, generator: Randomness = None) -> Tensor:
        """Every step's output, [task, window, time, width]."""
        return self._layer(params, self.layers - 1, self._below_top(params, inputs, generator)).transpose(
            1, 2
        )

    def last_output(self, params: Params, inputs: Tensor, generator: Randomness = None) -> Tensor:
        """The last step's output, [task, window, width]. The top reverse direction needs only one step."""
        steps = self._below_top(params, inputs, generator)
        return torch.cat(
            [
                self._run(params, self.layers - 1, reverse, steps[:, -1:] if reverse else steps)[-1]
                for reverse in self._directions
            ],
            dim=-1,
        )

    def final_states(self, params: Params, inputs: Tensor, generator: Randomness = None) -> Tensor:
        """Each direction's state once it has read the whole window, [task, window, width]."""
        steps = self._below_top(params, inputs, generator)
        return torch.cat(
            [
                self._run(params, self.layers - 1, reverse, steps)[0 if reverse else -1]
                for reverse in self._directions
            ],
            dim=-1,
        )

    def _name(self, kind: str, layer: int, reverse: bool) -> str:
        return f"{self.prefix}{kind}_l{layer}{'_reverse' if reverse else ''}"

    def _below_top(self, params: Params, inputs: Tensor, generator: Randomness) -> Tensor:
        """The top layer's input. Time goes before window here, so that each step is one block per task."""
        steps = inputs.transpose(1, 2)
        for layer in range(self.layers - 1):
            steps = dropout(self._layer(params, layer, steps), self.dropout, generator)
        return steps

    def _layer(self, params: Params, layer: int, steps: Tensor) -> Tensor:
        runs = [torch.stack(self._run(params, layer, reverse, steps), dim=1) for reverse in self._directions]
        return torch.cat(runs, dim=-1)

    def _run(self, params: Params, layer: int, reverse: bool, steps: Tensor) -> list[Tensor]:
        """One direction's states, in order of time."""
        weight_ih, weight_hh, bias_ih, bias_hh = (
            params[self._name(kind, layer, reverse)]
            for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        order = -1 if reverse else 1
        states: list[Tensor] = []
        for from_input in linear(steps, weight_ih, bias_ih).unbind(1)[::order]:
            state = states[-1] if states else None
            from_state = bias_hh.unsqueeze(-2) if state is None else linear(state, weight_hh, bias_hh)
            states.append(_cell(from_input, from_state, state))
        return states[::order]


def _cell(from_input: Tensor, from_state: Tensor, state: Tensor | None) -> Tensor:
    """The next state. A state of None is zero."""
    input_reset, input_update, input_new = from_input.chunk(3, dim=-1)
    state_reset, state_update, state_new = from_state.chunk(3, dim=-1)
    reset = (input_reset + state_reset).sigmoid_()
    update = (input_update + state_update).sigmoid_()
    new = (reset * state_new).add_(input_new).tanh_()
    return new - update * new if state is None else (update * (state - new)).add_(new)
