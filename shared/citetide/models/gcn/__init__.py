"""The graph convolutional network. Only its training imports torch."""

from citetide.models.gcn.model import GCN

__all__ = ["GCN"]
