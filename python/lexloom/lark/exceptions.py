"""Another name for `lark.exceptions`. The import of `*` is for type checkers."""

import sys

import lark.exceptions
from lark.exceptions import *  # noqa: F403

sys.modules[__name__] = lark.exceptions
