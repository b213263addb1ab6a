"""Zero-shot scores, from which the classifier starts. Not in the paper.

A vision-language model cannot say whether a thing is red, but it can say whether it is more red
than blue or green. So each attribute's logit is its log-odds against its rivals.
"""

import torch
from torch import Tensor, nn


class TextPrior(nn.Module):
    text: Tensor
    """[C, E]: each attribute's text embedding, times the backbone's logit scale."""
    rivals: Tensor
    """[C, C]: in row c, the attributes that c is weighed against. With none, it is `typical`."""
    typical: Tensor
    """[E]: the mean of the text embeddings when the model was made."""

    def __init__(self, attributes: int, width: int) -> None:
        super().__init__()
        self.register_buffer("text", torch.zeros(attributes, width))
        self.register_buffer("rivals", torch.zeros(attributes, attributes, dtype=torch.bool))
        self.register_buffer("typical", torch.zeros(width))
        self.trust = nn.Parameter(torch.ones(attributes))

    def forward(self, vector: Tensor) -> Tensor:
        """Unit vectors [N, E] to logits [N, C]."""
        with torch.autocast(vector.device.type, enabled=False):
            logits = vector.float() @ self.text.T - (vector.float() @ self.typical)[:, None]
            rivalry = logits.exp() @ self.rivals.T.float() + ~self.rivals.any(1)
            return self.trust * (logits - rivalry.log())
