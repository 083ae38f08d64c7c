# JSON, as in RFC 8259.

%define integer /-?(?:0|[1-9][0-9]*)/

string         /"(?:[^"\\\x00-\x1F]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{4})*"/  action=unquote
integer        /{integer}/                                                action=integer
float          /{integer}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?/               action=float
true           "true"
false          "false"
null           "null"
open_brace     "{"
close_brace    "}"
open_bracket   "["
close_bracket  "]"
colon          ":"
comma          ","

# U+FEFF is a byte-order mark.
space          /[ \t\r\n\u{FEFF}]+/  skip
