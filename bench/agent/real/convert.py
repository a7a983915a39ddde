"""Download a Llama or BERT model from Hugging Face and write it as GGUF.

Usage: convert.py MODEL_NAME OUTPUT.gguf

conda-forge's llama.cpp comes without a converter. This one knows just enough
for SmolLM2 and for sentence-transformers' BERT models, and needs no PyTorch.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

Json = dict[str, Any]
Tensor = NDArray[np.float32]


def read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Yield a safetensors file's weights. NumPy has no bfloat16 to load them as."""
    data = np.memmap(path, mode="r")
    body = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, entry in json.loads(data[8:body].tobytes()).items():
        if name == "__metadata__" or name.endswith("position_ids"):
            continue
        start, end = entry["data_offsets"]
        raw = data[body + start : body + end]
        if entry["dtype"] == "BF16":
            values = (raw.view("<u2").astype(np.uint32) << 16).view(np.float32)
        else:
            values = raw.view({"F32": "<f4", "F16": "<f2"}[entry["dtype"]]).astype(np.float32)
        yield name, values.reshape(entry["shape"])


def interleave_rotary(weights: Tensor, heads: int) -> Tensor:
    """Reorder rows: transformers rotates a head's halves, llama.cpp its neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def describe_llama(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary(tokenizer))
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def describe_bert(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}

    def respell(token: str) -> str:
        """WordPiece marks a word's later pieces; llama.cpp marks its first."""
        if token in special:
            return token
        return token[2:] if token.startswith("##") else "\u2581" + token

    writer.add_token_list([respell(token) for token in vocabulary(tokenizer)])
    writer.add_bos_token_id(special["[CLS]"])
    writer.add_sep_token_id(special["[SEP]"])
    writer.add_unk_token_id(special["[UNK]"])
    writer.add_pad_token_id(special["[PAD]"])


def vocabulary(tokenizer: Json) -> list[str]:
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    return sorted(ids, key=lambda token: ids[token])


ARCHITECTURES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, describe_llama),
    "bert": (gguf.MODEL_ARCH.BERT, describe_bert),
}


def convert(folder: Path, output: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    kind = config["model_type"]
    if kind not in ARCHITECTURES:
        sys.exit(f"cannot convert a {kind} model, only: {', '.join(ARCHITECTURES)}")
    architecture, describe = ARCHITECTURES[kind]

    writer = gguf.GGUFWriter(output, kind)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    describe(writer, config, tokenizer)
    control = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_token_types(
        [gguf.TokenType.CONTROL if i in control else gguf.TokenType.NORMAL for i in range(config["vocab_size"])]
    )

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, weights in read_tensors(folder / "model.safetensors"):
        if name.startswith("pooler."):  # unused under mean pooling
            continue
        if name.endswith("q_proj.weight"):
            weights = interleave_rotary(weights, config["num_attention_heads"])
        if name.endswith("k_proj.weight"):
            weights = interleave_rotary(weights, config["num_key_value_heads"])
        target = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if target is None:
            sys.exit(f"GGUF has no name for the tensor {name}")
        if kind == "llama" and weights.ndim == 2:
            q8 = gguf.GGMLQuantizationType.Q8_0
            writer.add_tensor(target, gguf.quantize(weights, q8), raw_dtype=q8)
        else:
            writer.add_tensor(target, weights)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = snapshot_download(sys.argv[1], allow_patterns=["config.json", "tokenizer.json", "model.safetensors"])
    output = Path(sys.argv[2])
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_suffix(".partial")
    convert(Path(folder), partial)
    partial.replace(output)


if __name__ == "__main__":
    main()
