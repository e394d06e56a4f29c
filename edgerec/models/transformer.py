"""The transformer layer that SmartSense and pointer share."""

from torch import Tensor, nn


class Layer(nn.Module):
    """Multi-head attention, then a feed-forward d → 4d → d; dropout, a residual and layer norm after each."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.dropout = nn.Dropout(dropout)

    def forward(self, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        batch, length, width = rows.shape
        size = width // self.heads
        # The rows stay a matrix outside attention, which exports to fewer operators.
        flat = rows.reshape(batch * length, width)
        queries, keys, values = (
            self.project(flat).view(batch, length, 3, self.heads, size).permute(2, 0, 3, 1, 4)
        )
        scores = queries @ keys.transpose(-1, -2) * size**-0.5
        attended = (scores if bias is None else scores + bias).softmax(-1) @ values
        flat = self.norms[0](flat + self.dropout(self.merge(attended.transpose(1, 2).reshape(-1, width))))
        out: Tensor = self.norms[1](flat + self.dropout(self.feed_forward(flat)))
        return out.view(batch, length, width)


def embedding(count: int, width: int) -> nn.Embedding:
    table = nn.Embedding(count, width)
    nn.init.normal_(table.weight, std=width**-0.5)
    return table
