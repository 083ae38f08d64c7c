# Words in every script, numbers, punctuation and symbols.
#
# Scripts that are written without spaces, such as Chinese and Thai, give one word for each run of
# letters.

# Marks stay with their letter, and so do joiners and soft hyphens.
%define mark    /[\p{M}\u{AD}\u{200C}\u{200D}\u{2060}]/
%define letters /[\p{L}\p{N}_](?:[\p{L}\p{N}_]|{mark})*/

# An emoji with its skin tone and its joined parts is one symbol, and so is a flag.
%define picture /\p{S}[\p{M}\p{Emoji_Modifier}\u{E0020}-\u{E007F}]*/

# The earlier rule wins a tie, so digits alone are a number, and "2nd" is a word.
number       /\p{N}+(?:[.,]\d+)*/
word         /{letters}(?:['’]\p{L}(?:{letters}|{mark}+{letters}?)?)*/
punctuation  /\p{P}\p{M}*/
symbol       /{picture}(?:\u{200D}{picture})*|\p{Regional_Indicator}{2}|[\p{M}\p{Co}\p{Cn}]/
space        /[\s\p{Cc}\p{Cf}]+/  skip
