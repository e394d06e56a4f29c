"""SIAR (Rakkappan, Rajan; WWW 2019): a recurrent layer over contexts, under one over actions."""

import torch
from torch import Tensor, nn

from edgerec.home.habits.window import CONTROL, HOUR, LENGTH, WEEKDAY
from edgerec.models.base import Batch, Model
from edgerec.models.layers import Dropout, Recurrent, embedding, three_hours
from edgerec.models.recipe import Recipe


class SIAR(Model):
    """Scores items from the last state over actions and the state of the present context."""

    inputs = ("window", "now")
    recipe = Recipe(learning_rate=3e-3, l2=1e-5, batch=512, epochs=60, patience=4, bfloat16=True)

    def build(self) -> None:
        width = self.recipe.width
        self.items = embedding(self.action_count + 1, width)
        self.weekdays, self.hours = embedding(7, width), embedding(8, width)
        self.contexts, self.actions = Recurrent(width, width), Recurrent(2 * width, width)
        self.dropout = Dropout(self.recipe.dropout)
        self.query = nn.Linear(2 * width, width)

    def forward(self, batch: Batch) -> Tensor:
        window = batch["window"]
        weekday, hour = torch.cat((window[..., WEEKDAY : HOUR + 1], batch["now"][:, None]), 1).unbind(-1)
        past, present = self.contexts(self.weekdays(weekday) + self.hours(three_hours(hour))).split(LENGTH, 1)
        states = self.actions(self.dropout(torch.cat((self.items(window[..., CONTROL]), past), -1)))
        query = self.query(torch.cat((states[:, -1], present[:, 0]), 1))
        return nn.functional.linear(query, self.items.weight[1:])
