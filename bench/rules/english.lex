# ASCII words. Every peer is generated from this file.
word    /[A-Za-z]+/
number  /[0-9]+/
space   /[ \t\r\n]+/ skip
other   /[\x01-\x7F]|[^\x00-\x7F]+/
