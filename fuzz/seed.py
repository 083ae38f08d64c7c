"""Writes each target's first inputs to fuzz/corpus. It needs the tests' packages."""

import base64
import io
import re
from itertools import product
from pathlib import Path

import lexloom
import sentencepiece
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

ROOT = Path(__file__).parent.parent
MANUAL = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
PRESETS = [path.read_text() for path in ROOT.glob("crates/lexer/presets/*.lex")]
PATTERNS = r"""
(\s+)|(?P<n>[a-z\d]+?)\b|(.)  (?i)(?<=a)\p{Lu}{2,5}(?!b)$  (?x)([^\x00-\u00e9[:alpha:]]*+)\1
(?P<q>["'])(?>.)*(?P=q)  (?i:'s|'t)|[\p{L}&&\w]+|\s+(?!\S)  (a)?(?(1)b|c)\Z
"""
YACC = r"""%{ int x = '}'; %} %union { int n; } %define api.pure full %token <n> NUM 300 "number"
%left '+' %right UMINUS %nonassoc '<' %precedence P %start e %expect 0 %type <n> e %code top { "}" }
%% e[r]: e[a] '+' e { $$ = $a; /* } */ } | '-' { x; } e %prec UMINUS | "number" | error ';' | l ;
l: %empty | l '\n' ; %% int main;"""
YECC = """Header "%% h". Nonterminals e 'L'. Terminals '+' int '('. Rootsymbol e. Endsymbol '$end'.
Left 100 '+'. Unary 200 'L'. Expect 0. e -> e '+' e : {$., "a.", 1.5}. e -> int 'L'.
'L' -> '$empty' : []. Erlang code. f() -> ok."""
LARK = r"""start: list{item} [A] _x~1..3 -> all
list{x}: x ("," x)*
?item.2: "a"i | /b+/s | "0".."9" | WORD
!_x: "(" start? ")"
A.1: "a" ("b" | /c/)+ "d"~2
%import common (WORD, WS)
%ignore WS
%declare _INDENT
%extend item: "z"
%override A: "q"
"""


def blocks(ending):
    return re.findall(rf"^```\w+ \S+\.{ending}\n(.*?)^```$", MANUAL, re.M | re.S)


def tokenizers():
    vocab = {token: id for id, token in enumerate(["?", "a", "b", "ab", "##b", "<0x41>", "▁"])}
    kinds = [
        models.BPE(vocab, [("a", "b")], unk_token="?", byte_fallback=True),
        models.WordPiece(vocab, unk_token="?"),
        models.WordLevel(vocab, "?"),
        models.Unigram([(token, -1.0) for token in vocab], 0),
    ]
    n, p, d = normalizers, pre_tokenizers, decoders
    stages = [
        (
            n.BertNormalizer(),
            p.BertPreTokenizer(),
            d.WordPiece(),
            processors.BertProcessing(("a", 1), ("b", 2)),
        ),
        (n.NFKC(), p.ByteLevel(), d.ByteLevel(), processors.RobertaProcessing(("a", 1), ("b", 2))),
        (
            n.Sequence([n.Strip(), n.Prepend("▁"), n.Replace(Regex(" +"), "▁")]),
            p.Sequence([p.Metaspace(), p.Digits(), p.FixedLength(3), p.Split("a", "removed")]),
            d.Sequence([d.ByteFallback(), d.Fuse(), d.Strip(" ", 1, 0), d.CTC(), d.BPEDecoder()]),
            processors.TemplateProcessing("a $A", "$A a $B:1", [("a", 1)]),
        ),
    ]
    for model, parts in product(kinds, stages):
        made = Tokenizer(model)
        made.normalizer, made.pre_tokenizer, made.decoder, made.post_processor = parts
        made.add_special_tokens(["<s>"])
        made.enable_truncation(9, stride=2)
        made.enable_padding(pad_to_multiple_of=4)
        yield made.to_str()
    (rules := ROOT / "fuzz/corpus/rules.tsv").write_text("41\t61\nFB01\t66 69\n")
    for kind in ("unigram", "bpe"):
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["ab abc é 12"] * 9),
            model_writer=(out := io.BytesIO()),
            model_type=kind,
            vocab_size=12,
            hard_vocab_limit=False,
            normalization_rule_tsv=str(rules),
            minloglevel=2,
        )
        yield out.getvalue()
    yield "[UNK]\n[CLS]\n[SEP]\na\n##b\n"
    tokens = [*(bytes([byte]) for byte in range(256)), b"ab", b"abc"]
    yield "".join(f"{base64.b64encode(token).decode()} {id}\n" for id, token in enumerate(tokens))


KEYS = [[], ["cat", "cow"], ["cat", "x" * 5000], [f"k{number}" for number in range(500)]]
SEEDS = {
    "patterns": re.split(r"  |\n", PATTERNS),
    "rule_files": PRESETS + blocks("lex"),
    "lark": [LARK, *blocks("lark")],
    "earley": [bytes(range(1, 40)) + b"\0ab ab"],
    "yacc": [YACC, *blocks("y")],
    "yecc": [YECC, *blocks("yrl")],
    "tokenizers": tokenizers(),
    "dictionaries": [lexloom.Lexicon(keys)._to_bytes() for keys in KEYS],
    "kernel": [bytes(range(256))],
}

for target, inputs in SEEDS.items():
    (folder := ROOT / "fuzz/corpus" / target).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
