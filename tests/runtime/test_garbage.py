import gc

import pytest

from bayes_judgment.runtime.garbage import collection_paused


def test_collection_resumes_after_an_error_and_only_if_it_was_on():
    with pytest.raises(ZeroDivisionError), collection_paused():
        with collection_paused():
            pass
        assert not gc.isenabled()
        raise ZeroDivisionError
    assert gc.isenabled()
