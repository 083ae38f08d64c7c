"""A `cached_property` that takes no lock.

That of Python 3.11 holds one lock for all instances of a class. A child that is forked while
another thread computes the property would wait for that lock for ever.
"""

import sys
from typing import TYPE_CHECKING

__all__ = ["cached_property"]

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property:
        def __init__(self, compute):
            self.compute = compute
            self.__doc__ = compute.__doc__

        def __set_name__(self, owner, name):
            self.name = name

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            # Of two threads that compute it at once, both get the value that was stored first.
            return vars(instance).setdefault(self.name, self.compute(instance))
