# The tokens of C, before preprocessing: a directive is the operator # and the tokens after it.

%define splice  /\\\r?\n/
%define escape  /\\(?s:.)|{splice}/
%define prefix  /u8|[uUL]/

keyword     /alignas | alignof | auto | bool | break | case | char | const | constexpr | continue
            | default | do | double | else | enum | extern | false | float | for | goto | if | inline
            | int | long | nullptr | register | restrict | return | short | signed | sizeof | static
            | static_assert | struct | switch | thread_local | true | typedef | typeof
            | typeof_unqual | union | unsigned | void | volatile | while
            | _(?:Alignas | Alignof | Atomic | BitInt | Bool | Complex | Decimal(?:32 | 64 | 128)
                 | Generic | Imaginary | Noreturn | Static_assert | Thread_local)/x
identifier  /[\p{XID_Start}_$][\p{XID_Continue}$]*/

# A "preprocessing number", which takes in every base, exponent and suffix.
number      /\.?[0-9](?:[eEpP][+-]|'?[0-9a-zA-Z_]|\.)*/
string      /{prefix}?"(?:[^"\\\n]|{escape})*"/
character   /{prefix}?'(?:[^'\\\n]|{escape})+'/
comment     /\/\*(?s:.*?)\*\/|\/\/(?:{splice}|[^\r\n])*/

# A slash before a star is no operator, so that a comment that is never closed is an error.
operator    /\.\.\. | -> | \+\+ | -- | && | \|\| | \#\#? | :: | (?:<<|>>|[-+*%&|^<>=!])=?
            | \/= | \/(?!\*) | [\[\](){}.~?:;,]/x
space       /(?:[ \t\r\n\f\v\u{FEFF}]|{splice})+/  skip

# Legal where the compiler does not look: in #error text, in #if 0, in unused macros.
stray       /['\\@`]/
