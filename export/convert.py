"""Converts a torch module to one self-contained ONNX model, with no paths of the machine that made it."""

import logging
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import onnx
import torch
from numpy.typing import NDArray

# The oldest pair that every onnxruntime since 1.16 loads.
OPSET, IR_VERSION = 18, 8


def convert(
    module: torch.nn.Module,
    example: Mapping[str, NDArray[Any]],
    *,
    outputs: Sequence[str],
    any_length: Collection[str] = (),
    metadata: Mapping[str, str],
) -> onnx.ModelProto:
    """`example` gives the inputs in order; only their shapes are used. Those in `any_length` vary in rows."""
    # The exporter would fix a dimension whose example has size 1.
    arguments = [
        torch.zeros_like(torch.from_numpy(value[[0, 0, 0]] if name in any_length else value))
        for name, value in example.items()
    ]
    shapes = tuple({0: torch.export.Dim("candidates")} if name in any_length else None for name in example)
    for library in ("torch.onnx", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module,
            tuple(arguments),
            input_names=list(example),
            output_names=list(outputs),
            dynamic_shapes=shapes if any_length else None,
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    model.ir_version = IR_VERSION
    graph = model.graph
    # The exporter notes a stack trace, with absolute paths, on every node.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    graph.ClearField("value_info")
    onnx.helper.set_model_props(model, dict(metadata))
    return model
