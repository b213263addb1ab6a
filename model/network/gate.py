"""Image-object composition (section 4.2): the object's name chooses which channels matter."""

from torch import Tensor, nn


class ObjectGate(nn.Module):
    def __init__(self, name_width: int, hidden: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(name_width, hidden)
        self.second = nn.Linear(hidden, width)

    def forward(self, tokens: Tensor, name: Tensor) -> Tensor:
        """tokens [N, P, D] and name [N, d] to X [N, P, D]."""
        gate = self.second(self.first(name).relu()).sigmoid()  # (2)
        return tokens * gate[:, None]  # (1)
