"""The step that makes Muon's updates nearly orthogonal (Jordan et al. 2024)."""

import torch
from torch import Tensor


def orthogonal(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1.

    It works in the matrix's own type: torch's Muon uses bfloat16, which most CPUs emulate.
    """
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = x @ x.T
        x = torch.addmm(x, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
