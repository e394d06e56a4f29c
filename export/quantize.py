"""Stores a model's weight matrices as int8.

Only weights are quantized. At batch 1 these matrices are too small for integer kernels to pay, and
quantized activations would make each score depend on the CPU and on the other candidates.
"""

import numpy as np
import onnx
from onnx import helper, numpy_helper

_SMALLEST = 256  # values in a matrix; for fewer, the scales take about the space that int8 saves


def quantize(model: onnx.ModelProto) -> None:
    graph = model.graph
    nodes = []
    for tensor in list(graph.initializer):
        weights = numpy_helper.to_array(tensor)
        if weights.dtype != np.float32 or weights.ndim != 2 or weights.size < _SMALLEST:
            continue
        # One scale a row or a column, whichever makes the steps finer.
        steps = [np.maximum(np.abs(weights).max(1 - axis) / 127, 1e-12) for axis in (0, 1)]
        axis = int(np.square(steps[1]).mean() < np.square(steps[0]).mean())
        values = np.round(weights / np.expand_dims(steps[axis], 1 - axis)).astype(np.int8)
        stored = [
            numpy_helper.from_array(values, f"{tensor.name}.int8"),
            numpy_helper.from_array(steps[axis].astype(np.float32), f"{tensor.name}.scale"),
        ]
        nodes.append(helper.make_node("DequantizeLinear", [t.name for t in stored], [tensor.name], axis=axis))
        graph.initializer.remove(tensor)
        graph.initializer.extend(stored)
    for node in nodes:
        graph.node.insert(0, node)
    onnx.checker.check_model(model)
