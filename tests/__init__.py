import gc

import pytest

gc.set_threshold(200_000)  # Here, so that it holds during the imports too.
pytest.register_assert_rewrite("tests.support")
