"""The SCoNE network of Pham et al., "Learning to Predict Visual Attributes in the Wild" (CVPR 2021).

Equation and section numbers are that paper's. Needs only torch.
"""

from ..settings import PAPER_NETWORK, NetworkSettings
from .scone import Inputs, Outputs, Scone, Widths

__all__ = ["PAPER_NETWORK", "Inputs", "NetworkSettings", "Outputs", "Scone", "Widths"]
