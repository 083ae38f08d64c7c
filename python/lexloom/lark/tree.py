"""Another name for `lark.tree`. The import of `*` is for type checkers."""

import sys

import lark.tree
from lark.tree import *  # noqa: F403

sys.modules[__name__] = lark.tree
