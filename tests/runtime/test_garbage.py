import gc
import weakref

import pytest

from bayes_judgment.runtime.garbage import collection_paused, imports_unsearched


def test_collection_resumes_after_an_error_and_only_if_it_was_on():
    with pytest.raises(ZeroDivisionError), collection_paused():
        with collection_paused():
            pass
        assert not gc.isenabled()
        raise ZeroDivisionError
    assert gc.isenabled()


def test_what_an_earlier_fit_left_is_freed_during_a_later_one():
    class Loop:
        def __init__(self):
            self.itself = self

    with imports_unsearched():
        left = weakref.ref(Loop())
    with imports_unsearched():
        gc.collect()
        assert left() is None
