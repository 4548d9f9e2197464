import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from thinc.api import fix_random_seed

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("quick")
# The models here are too small to gain from threads.
torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def seed():
    fix_random_seed(0)


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora, laid out as docs/architecture.md says."""
    folder = os.environ.get("SPACY_NESTED_CORPORA")
    if not folder:
        pytest.skip("SPACY_NESTED_CORPORA is not set")
    return Path(folder).resolve()
