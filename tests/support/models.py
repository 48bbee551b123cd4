"""Files from Hugging Face. Tests download nothing, so they must be in its cache."""

from pathlib import Path

import pytest

from tests.servers.fixtures import unavailable


def cached_tokenizer(model):
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(file := try_to_load_from_cache(model, "tokenizer.json"), str):
        unavailable(f"{model} is not in Hugging Face's cache")
    return Path(file)


@pytest.fixture(scope="session")
def count_tokens():
    """GPT-2's."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(cached_tokenizer("openai-community/gpt2"))).compile()
    return lambda text: len(tokenizer.encode(text).ids)
