"""Another name for `lark.lexer`. The import of `*` is for type checkers."""

import sys

import lark.lexer
from lark.lexer import *  # noqa: F403

sys.modules[__name__] = lark.lexer
