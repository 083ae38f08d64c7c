# JSON. Every peer is generated from this file.
string         /"(?:[^"\\\x00-\x1F]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{4})*"/
number         /-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?/
true           /true/
false          /false/
null           /null/
open_brace     /\{/
close_brace    /\}/
open_bracket   /\[/
close_bracket  /\]/
colon          /:/
comma          /,/
space          /[ \t\r\n]+/ skip
