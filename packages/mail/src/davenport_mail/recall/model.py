"""A sentence-embedding model on ONNX, and a table of what it makes of each token alone."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError
from huggingface_hub.utils.tqdm import disable_progress_bars
from numpy.typing import NDArray
from tokenizers import Tokenizer

from davenport import digest

Floats = NDArray[np.float32]
Tokens = NDArray[np.uint32]

READ_TOKENS = (126, 254)
"""A long text is read twice and the vectors averaged, so that its opening counts for more."""
_TABLE_BATCH = 256
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def normalised(vectors: NDArray[Any]) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    unit: Floats = (vectors / np.maximum(lengths, 1e-9)).astype(np.float32)
    return unit


def _file(model: str, names: Sequence[str]) -> Path:
    """From the folder that `model` names, or else from Hugging Face: its cache first."""
    if (folder := Path(model).expanduser()).is_dir():
        for name in names:
            if (folder / name).is_file():
                return folder / name
    else:
        disable_progress_bars()
        for cached in (True, False):
            for name in names:
                with suppress(EntryNotFoundError):
                    return Path(hf_hub_download(model, name, local_files_only=cached))
    raise FileNotFoundError(names[0])


class Model:
    """Blocks, so use it from a thread. It computes on one core."""

    def __init__(self, name: str) -> None:
        weights = _file(name, _WEIGHTS)
        self.identity = digest(name, weights.stat().st_size, length=8)
        self._tokenizer = Tokenizer.from_file(str(_file(name, ["tokenizer.json"]))).compile()
        self._start, *_, self._end = self._tokenizer.encode("", padding=None).ids
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        self.table: Floats = np.zeros((0, 0), np.float32)
        """One unit vector for each token, once `load_table` has run."""

    def tokens(self, text: str) -> Tokens:
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, padding=None, truncation=None
        )
        return np.array(encoding.ids, np.uint32)

    def embed(self, text: str) -> Floats:
        tokens = self.tokens(text)
        lengths = sorted({min(len(tokens), length) for length in READ_TOKENS})
        return normalised(np.sum([self._run(tokens[None, :n])[0] for n in lengths], axis=0))

    def load_table(self, folder: Path) -> None:
        """Making it takes some seconds, once. It holds nothing personal."""
        file = folder / f"tokens-{self.identity}.npy"
        with suppress(OSError, ValueError, EOFError):
            self.table = np.load(file)
            return
        tokens = np.arange(self._tokenizer.get_vocab_size(), dtype=np.uint32)[:, None]
        batches = np.array_split(tokens, 1 + len(tokens) // _TABLE_BATCH)
        table = np.vstack([self._run(batch) for batch in batches])
        # What all tokens have in common says nothing about any one of them.
        self.table = normalised(table - table.mean(axis=0))
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            np.save(file, self.table)

    def _run(self, tokens: Tokens) -> Floats:
        ids = np.pad(
            tokens.astype(np.int64), [(0, 0), (1, 1)], constant_values=(self._start, self._end)
        )
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        return normalised(self._session.run(None, inputs)[0].mean(axis=1))
