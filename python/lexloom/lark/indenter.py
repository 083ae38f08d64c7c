"""Another name for `lark.indenter`. The import of `*` is for type checkers."""

import sys

import lark.indenter
from lark.indenter import *  # noqa: F403

sys.modules[__name__] = lark.indenter
