"""Writes a checkpoint as a model file, if the file gives the same results as torch."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from torch.onnx import OnnxExporterError

from edgerec.errors import ModelError
from edgerec.files import replacing
from edgerec.models.eager import EagerModel
from edgerec.recommend.model_file import METADATA_KEY, ModelFile
from edgerec.training.checkpoint import Checkpoint
from export.convert import convert
from export.quantize import quantize
from export.verify import MAX_ERROR, MIN_AGREEMENT, Check, verify

Precision = Literal["int8", "fp32"]


class Exported(NamedTuple):
    """What `export` reports about the file that it wrote."""

    size: int
    precision: Precision
    check: Check

    def __str__(self) -> str:
        check = self.check
        return (
            f"size: {self.size / 1024:.0f} KiB, {self.precision}\n"
            f"agreement with torch on {check.samples} validation inputs: "
            f"{check.agreement:.1%} the same top-1 apart from near-ties, "
            f"top probability within {check.top_error:.4f} on average\n"
            f"latency: {check.file_microseconds:.0f} µs, against {check.torch_microseconds:.0f} µs in torch"
        )


def export_checkpoint(checkpoint: Checkpoint, out: Path, precision: Precision = "int8") -> Exported:
    model, samples = checkpoint.model, checkpoint.samples
    if not samples:
        raise ModelError("the checkpoint holds no validation inputs to check a file on")
    eager = EagerModel(model)
    try:
        graph = convert(
            eager.module,
            {name: samples[0][name] for name in model.info.inputs},
            outputs=model.outputs,
            any_length=("habits",) if model.info.vocabulary is None else (),
            metadata={METADATA_KEY: msgspec.json.encode(model.info).decode()},
        )
    except OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelError(
            f"{model.info.model} cannot be written as ONNX: {cause:.400}\n"
            "`forward` must keep to torch's operators, and must not branch on the value of a tensor"
        ) from error
    if precision == "int8":
        quantize(graph)
    content = graph.SerializeToString()
    exported = Exported(len(content), precision, verify(eager.run, ModelFile(content).run, samples))
    if not exported.check.passed:
        raise ModelError(
            f"the file differs too much from the checkpoint, so {out} was not written.\n{exported}\n"
            f"needed: {MIN_AGREEMENT:.0%} the same and each output within {MAX_ERROR}"
            + "; try --precision fp32"
            * (precision == "int8")
        )
    with replacing(out) as stream:
        stream.write(content)
    return exported
