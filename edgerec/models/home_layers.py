"""The layers that `edgerec train` adds to the starter. They know one home's devices by their ids."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from edgerec.home.habits.counters import AGE_SCALE
from edgerec.home.habits.recent_states import LATEST
from edgerec.models.base import Batch

# Chosen by validation loss on two simulated homes of 240 days, of which much is automated.
_SITUATION, _HIDDEN = 96, 64  # widths
_NAMED_EVENTS = 4  # of the earlier events only the ages are read
_AGE_STEPS, _FINE_AGE_STEPS = 16, 24
_DROPOUT, _STATE_DROPOUT = 0.4, 0.2
_ID_DROPOUT = 0.05  # so that a device which is new since training is weighed fairly against the known ones
# Of a log probability. Unbounded, the layers overrule the counters in situations that training never held,
# as when a toaster is left on for days. The bound costs about a tenth of their gain in loss.
_MOST_CORRECTION = 2.0
_OLDEST = 11.0  # log(1 + seconds), some 17 hours; greater ages are all alike

# The features that are ages, each with what makes it log(1 + seconds). Timers show in them.
_TIMED = {"since_device_change": 1 / AGE_SCALE, "since_event": 1.0, "since_action": 1.0}


class HomeLayers(nn.Module):
    """Gives a correction to each candidate's score. It is zero before training.

    The situation is encoded once: each device's state and age, the latest events, and the time. Each action
    then has its own weights on that situation, on its counters and ages, and on a layer that joins them.
    """

    def __init__(self, known_states: int, features: Sequence[str]) -> None:
        super().__init__()
        self._id_count = known_states + 1
        self._timed = [(features.index(name), scale) for name, scale in _TIMED.items()]
        self.states = nn.Linear(known_states * (_AGE_STEPS + 1), _SITUATION)
        self.events = nn.Embedding(self._id_count * _NAMED_EVENTS, _SITUATION)
        self.times = nn.Linear(LATEST * _AGE_STEPS + 24 + 7, _SITUATION)
        self.joint_action = nn.Embedding(self._id_count, _HIDDEN)
        self.joint_counters = nn.Linear(len(features) + 1, _HIDDEN)
        self.joint_situation = nn.Linear(_SITUATION, _HIDDEN, bias=False)
        self.shared_weights = nn.Linear(_HIDDEN, 1, bias=False)
        self._widths = (_SITUATION, _HIDDEN + len(features) + 1 + len(_TIMED) * _FINE_AGE_STEPS)
        self.action_weights = nn.Embedding(self._id_count, sum(self._widths), padding_idx=0)
        for layer, spread in ((self.states, 0.03), (self.events, 0.03), (self.joint_action, 0.1)):
            nn.init.normal_(layer.weight, std=spread)
        nn.init.zeros_(self.shared_weights.weight)
        nn.init.zeros_(self.action_weights.weight)

    def forward(self, batch: Batch, standardised: Tensor, log_probabilities: Tensor) -> Tensor:
        """The last two are the starter's view of the candidates: its inputs and its outputs."""
        habits = batch["habits"]
        ids = habits[..., -1].long()
        if self.training:
            ids = ids * (torch.rand_like(habits[..., -1]) > _ID_DROPOUT)
        situation = self._situation(batch).unsqueeze(-2)
        counters = torch.cat((standardised, log_probabilities.clamp(min=-10).unsqueeze(-1) / 3), -1)
        joint = (
            self.joint_counters(counters) + self.joint_action(ids) + self.joint_situation(situation)
        ).relu()
        ages = torch.stack([habits[..., column] * scale for column, scale in self._timed], -1)
        # The factors set how fast each part's weights learn.
        own = torch.cat((joint, 0.3 * counters, 2 * _peaks(ages, _FINE_AGE_STEPS).flatten(-2)), -1)
        on_situation, on_own = self.action_weights(ids).split(self._widths, -1)
        correction: Tensor = (
            (on_situation * situation).sum(-1)
            + (on_own * own).sum(-1)
            + self.shared_weights(joint).squeeze(-1)
        )
        correction = _MOST_CORRECTION * (correction / _MOST_CORRECTION).tanh()
        # Where no known state is present, as in another home, these layers know nothing.
        return correction * (batch["states"].amax(-1, keepdim=True) >= 0)

    def _situation(self, batch: Batch) -> Tensor:
        ages, events, time = batch["states"], batch["events"], batch["time"]
        present = ages >= 0
        if self.training:
            present = present & (torch.rand_like(ages) > _STATE_DROPOUT)
        # One value says that a state is present, and each further one that it is younger than some age.
        steps = torch.arange(1, _AGE_STEPS + 1, device=ages.device)
        younger = (steps - ages.unsqueeze(-1) * (_AGE_STEPS / _OLDEST)).clamp(0, 1)
        states = torch.cat((0.3 * younger, torch.full_like(younger[..., :1], 0.5)), -1) * present.unsqueeze(
            -1
        )
        places = torch.arange(_NAMED_EVENTS, device=ages.device) * self._id_count
        named = self.events(events[..., :_NAMED_EVENTS, 0].long() + places).sum(-2)
        hours_off = (time[..., 1:] / 60 - torch.arange(24, device=ages.device)).abs()
        hours = (1 - torch.minimum(hours_off, 24 - hours_off) / 1.5).relu()
        weekdays = (1 - (time[..., :1] - torch.arange(7, device=ages.device)).abs()).relu()
        times = torch.cat((_peaks(events[..., 1], _AGE_STEPS).flatten(-2), hours, weekdays), -1)
        hidden = (self.states(states.flatten(-2)) + named + self.times(times)).relu()
        return nn.functional.dropout(hidden, _DROPOUT, self.training)


def _peaks(ages: Tensor, steps: int) -> Tensor:
    """Each age as weights on the two nearest of `steps` evenly spaced ages."""
    place = ages.clamp(max=_OLDEST).unsqueeze(-1) * ((steps - 1) / _OLDEST)
    return (1 - (place - torch.arange(steps, device=ages.device)).abs()).relu()
