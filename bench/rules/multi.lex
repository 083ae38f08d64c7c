# Words in every script. Every peer is generated from this file.
word    /[\p{L}\p{M}]+/
number  /\p{N}+/
space   /\s+/ skip
other   /(?s:.)/
