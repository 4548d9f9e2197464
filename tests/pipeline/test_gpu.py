import pytest
from thinc.api import require_cpu, require_gpu
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu

from ..helpers import GOLD, TEXTS, blank, initialized, learn, network, offsets


@pytest.mark.skipif(not (has_cupy_gpu and has_torch_cuda_gpu), reason="needs a GPU and CuPy")
def test_a_model_trained_on_the_gpu_runs_on_the_cpu():
    require_gpu()
    try:
        nlp, examples = initialized("anchor_region")
        learn(nlp, examples)
        assert next(network(nlp, "anchor_region").parameters()).is_cuda
        data = nlp.to_bytes()
    finally:
        require_cpu()
    assert [offsets(doc) for doc in blank("anchor_region").from_bytes(data).pipe(TEXTS)] == GOLD
