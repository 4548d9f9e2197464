import pickle
from importlib.metadata import distribution

import pytest
from thinc.api import fix_random_seed

from ..helpers import initialized, learn

FACTORIES = sorted(distribution("spacy-nested").entry_points.select(group="spacy_factories").names)


@pytest.fixture(scope="session", params=FACTORIES)
def factory(request):
    return request.param


@pytest.fixture(scope="session")
def trained_pickle(factory):
    fix_random_seed(0)
    nlp, examples = initialized(factory)
    learn(nlp, examples)
    return pickle.dumps(nlp)


@pytest.fixture
def trained(trained_pickle):
    """A private copy of the default pipeline, trained on the five sentences."""
    return pickle.loads(trained_pickle)
