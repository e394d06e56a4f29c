"""The ONNX file: the only link between the desktop and the hub."""

from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import msgspec
import onnxruntime
from numpy.typing import NDArray

from edgerec.errors import ModelError
from edgerec.home.action import ActionName
from edgerec.recommend.inputs import InputReader, Inputs

FORMAT = 1
METADATA_KEY = "edgerec"
STARTER = Path(__file__).with_name("starter.onnx")
MAX_BYTES = 256 << 20


class ModelInfo(msgspec.Struct, kw_only=True, frozen=True):
    """What a model says about itself, in its checkpoint and in its file."""

    format: int = FORMAT
    model: str
    inputs: tuple[str, ...]
    vocabulary: tuple[ActionName, ...] | None = None  # None: it scores whatever candidates it is given
    habit_features: tuple[str, ...] = ()
    activity_features: tuple[str, ...] = ()
    known_states: tuple[ActionName, ...] = ()  # of a tuned `habit`: the devices' states that have ids
    confident_at: float | None = None  # least probability times soon; None if it has no `soon` output
    trained_until: float | None = None

    def reader(self) -> InputReader:
        return InputReader(
            self.inputs, self.vocabulary, self.habit_features, self.activity_features, self.known_states
        )


class _Version(msgspec.Struct):
    format: int


def decode_info(text: str, source: object) -> ModelInfo:
    try:
        if msgspec.json.decode(text, type=_Version).format > FORMAT:
            raise ModelError(f"{source} was written by a newer edgerec; upgrade edgerec")
        return msgspec.json.decode(text, type=ModelInfo)
    except msgspec.DecodeError as error:
        raise ModelError(f"{source} has damaged metadata: {error}") from None


@runtime_checkable
class Scorer(Protocol):
    """Whatever can score a list's inputs: a model file, or a torch model that is not exported yet."""

    info: ModelInfo

    def run(self, inputs: Inputs) -> list[NDArray[Any]]:
        """Each action's probability, then the chance that anybody acts soon if the model has that output."""


class ModelFile:
    """An exported model, opened in onnxruntime. Raises `ModelError` for a file that cannot be used."""

    def __init__(self, content: bytes, source: object = "the model") -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # further threads spin while idle
        options.log_severity_level = 4
        # Expands the int8 weights once, on loading. Results then do not depend on the CPU's integer kernels.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception:  # onnxruntime's errors share no base class
            hint = "; it looks like a checkpoint, so run `edgerec export` on it" * content.startswith(b"PK")
            raise ModelError(f"{source} is not a readable ONNX file{hint}") from None
        metadata = self._session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise ModelError(f"{source} was not written by `edgerec export`")
        self.info = decode_info(metadata[METADATA_KEY], source)
        self._outputs = [output.name for output in self._session.get_outputs()]

    @classmethod
    def open(cls, path: Path | None) -> "ModelFile":
        """The file at `path`, or the starter."""
        path = path or STARTER
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ModelError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a model file")
            return cls(path.read_bytes(), path)
        except OSError as error:
            raise ModelError(f"{path}: {error.strerror}") from None

    def run(self, inputs: Inputs) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(self._outputs, inputs)
        return outputs
