import pickle

import pytest
from thinc.api import fix_random_seed

from spacy_nested.component.pipe import list_factories

from ..helpers import initialized, learn

FACTORIES = list_factories()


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
