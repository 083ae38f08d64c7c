# XML 1.0, with tags taken apart. White space between tags is text.

%define name    /[\p{XID_Start}_:][\p{XID_Continue}:.\-]*/
%define quoted  /"[^"]*"|'[^']*'/
%define markup  /<![A-Z](?:[^"'>]|{quoted})*>/

text         /(?:[^<&\u{FEFF}]|(?<=(?s:.))\u{FEFF})+/
reference    /&(?:{name}|#[0-9]+|#x[0-9a-fA-F]+);/
comment      /<!--(?s:.*?)-->/
cdata        /<!\[CDATA\[(?s:.*?)\]\]>/
instruction  /<\?(?s:.*?)\?>/
doctype      /<!DOCTYPE (?:[^"'\[>] | {quoted})*
             (?: \[ (?:[^<\]] | {markup} | <!--(?:-?[^-])*--> | <\?(?:[^?]|\?+[^?>])*\?+>)* \] \s* )? >/x
start_tag    /<{name}/   push=tag
end_tag      /<\/{name}\s*>/
bom          /\A\u{FEFF}/  skip

[tag]
attribute    /{name}/
equals       "="
value        /"[^<"]*"|'[^<']*'/
tag_end      />|\/>/     pop
space        /\s+/       skip
