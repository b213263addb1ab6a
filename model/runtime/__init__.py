"""Runs frozen networks as fast as the machine allows. Nothing here is part of a model's identity."""

from .device import pick_device
from .frozen import Frozen

__all__ = ["Frozen", "pick_device"]
