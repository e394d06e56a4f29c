"""The transformer layer that SmartSense, pointer, SASRec and BERT4Rec share."""

from typing import Literal

from torch import Tensor, nn

from edgerec.models.layers import Dropout, working_precision

Activation = Literal["relu", "gelu"]


class Layer(nn.Module):
    """Multi-head attention, then a feed-forward d → 4d → d; dropout, a residual and layer norm after each."""

    def __init__(self, width: int, heads: int, dropout: float, activation: Activation = "relu") -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width)
        self.attention = nn.Softmax(-1)  # a module, so that the analyses can listen to it
        self.merge = nn.Linear(width, width)
        bend = nn.ReLU(inplace=True) if activation == "relu" else nn.GELU()
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), bend, nn.Linear(4 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.dropout = Dropout(dropout)

    def forward(self, rows: Tensor, bias: Tensor | None = None, only: Tensor | None = None) -> Tensor:
        """`bias` is added to the attention scores. `only` [batch, n] names the positions to work out."""
        batch, length, width = rows.shape
        size = width // self.heads
        # The rows stay a matrix outside attention, which exports to fewer operators.
        flat = working_precision(rows).reshape(batch * length, width)
        parts = self.project(flat).view(batch, length, 3, self.heads, size)
        queries, keys, values = parts.permute(2, 0, 3, 1, 4).contiguous()
        if only is not None:
            queries = queries.gather(2, only[:, None, :, None].expand(-1, self.heads, -1, size))
            flat = flat.view_as(rows).gather(1, only[..., None].expand(-1, -1, width)).view(-1, width)
        scores = queries @ keys.mT * size**-0.5
        attended = self.attention(scores if bias is None else scores + bias) @ values
        flat = self.norms[0](flat + self.dropout(self.merge(attended.transpose(1, 2).reshape(-1, width))))
        out: Tensor = self.norms[1](flat + self.dropout(self.feed_forward(flat)))
        return out.view(batch, -1, width)
