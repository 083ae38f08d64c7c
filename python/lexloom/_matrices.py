"""Wraps a native counter's arrays as a SciPy matrix."""

from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config

from lexloom._versions import Adapter, Tested


@cache
def _template(interface: str | None) -> Any:
    """An empty matrix of the class that scikit-learn's `sparse_interface` setting asks for."""
    return (sparse.csr_array if interface == "sparray" else sparse.csr_matrix)((1, 1))


def csr_matrix(arrays: tuple[Any, Any, Any, int], dtype: np.dtype[Any]) -> Any:
    """The matrix of `data`, `indices`, `indptr` and a number of columns, as `dtype`.

    SciPy's constructor checks the arrays, which takes longer than all the rest of vectorizing a
    short text. So unless the values must be converted, this copies the attributes of a template.
    """
    data, indices, indptr, columns = arrays
    shape = len(indptr) - 1, columns
    template = _template(get_config().get("sparse_interface"))
    if dtype is not data.dtype or not SCIPY.is_usable():
        return type(template)((data, indices, indptr), shape, dtype)
    matrix = object.__new__(type(template))
    matrix.__dict__ = dict(
        template.__dict__, _shape=shape, data=data, indices=indices, indptr=indptr
    )
    return matrix


def _equals_the_constructors() -> bool:
    # The columns are out of order, which a flag that was copied from the template would hide.
    data = np.array([1.0, 2.0, 3.0])
    indices, indptr = np.array([3, 0, 1], np.int32), np.array([0, 2, 3], np.int32)
    ours = csr_matrix((data, indices, indptr, 4), data.dtype)
    theirs = type(ours)((data, indices, indptr), (2, 4))
    return repr(sorted(vars(ours).items())) == repr(sorted(vars(theirs).items()))


SCIPY = Adapter(Tested("scipy", "1.16.0", "1.18.1"), agrees=_equals_the_constructors)
