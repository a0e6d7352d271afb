"""About how many numbers a graph computes, read from the graph without running it."""

import math
from typing import Any

import numpy as np
from pytensor.compile.ops import FromFunctionOp
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import ancestors

_BLACK_BOX = 300_000  # for a call to a user's own code, whose cost cannot be known


def graph_size(output: Any, parameters: int) -> int:
    """A result whose shape is not fixed is taken to be as large as the largest of the data."""
    variables = list(ancestors([output]))
    data = [v.get_value(borrow=True) for v in variables if isinstance(v, SharedVariable)]
    data += [v.data for v in variables if isinstance(v, Constant)]
    largest = max([parameters, *(array.size for array in data if isinstance(array, np.ndarray))])

    def size(variable: Any) -> int:
        shape = getattr(variable.type, "shape", ())
        fixed = math.prod(length for length in shape if length is not None)
        return max(fixed, largest) if None in shape else fixed

    steps = {variable.owner for variable in variables if variable.owner}
    return sum(map(size, variables)) + _BLACK_BOX * sum(_is_black_box(step.op) for step in steps)


def _is_black_box(op: Any) -> bool:
    is_known = type(op).__module__.partition(".")[0] in ("pytensor", "pymc")
    return isinstance(op, FromFunctionOp) or not is_known
