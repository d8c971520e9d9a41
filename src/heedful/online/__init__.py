"""Online learning whose whole state is a few latent vectors. Only the trained engines import torch."""

from heedful.online.experts import Experts
from heedful.online.qlearner import QLearner

__all__ = ["Experts", "QLearner"]
