"""Bison, yecc and our direct code, each made to say what it does in the same words.

An outcome is a tree such as `(s A (t))`, or `failed`, and then each error that was reported.
"""

import json
import re
import subprocess

import lexloom


def run(*line, **options):
    done = subprocess.run([*map(str, line)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr + done.stdout
    return done.stdout


def bisons_counts(bison, path, folder):
    """What `lexloom check --json` should say, or None if Bison makes nothing of the grammar."""
    parser = folder / f"{path.stem}.c"
    if subprocess.run([bison, "-v", "-Wnone", "-o", parser, path], capture_output=True).returncode:
        return None
    sizes = dict(re.findall(r"#define YYN(RULES|STATES) +(\d+)", parser.read_text()))
    lines = re.findall(r"(?m)^State \d+ conflicts:.*", parser.with_suffix(".output").read_text())
    counts = [int(sizes["RULES"]) - 1, int(sizes["STATES"]) - 1]
    for kind in "shift", "reduce":
        counts.append(sum(map(int, re.findall(rf"(\d+) {kind}/reduce", " ".join(lines)))))
    return dict(zip(("rules", "states", "shift_reduce", "reduce_reduce"), counts, strict=True))


def yeccs_counts(erl, paths, folder):
    """For each grammar: its two counts of conflicts, and whether yecc makes a parser of it."""
    program = f"""
    Count = fun(Path) ->
        Out = filename:join({json.dumps(str(folder))}, filename:basename(Path, ".yrl")),
        Result = yecc:file(Path, [{{parserfile, Out}}, {{report, false}}, return]),
        Warnings = [W || {{_, Own}} <- element(3, Result), {{_, _, W}} <- Own],
        [{{Shifts, Reductions}} | _] = [{{S, R}} || {{conflicts, S, R}} <- Warnings] ++ [{{0, 0}}],
        io:format("~w ~w ~w~n", [Shifts, Reductions, element(1, Result)])
    end,
    lists:foreach(Count, {json.dumps([*map(str, paths)])}), halt()."""
    lines = map(str.split, run(erl, "-noshell", "-eval", program, cwd=folder).splitlines())
    return [(int(shifts), int(reductions), made == "ok") for shifts, reductions, made in lines]


def shown(node):
    return node.name if node.is_token else f"({' '.join([node.name, *map(shown, node)])})"


def tables_outcome(parser, names):
    """The tree, and the index and the expected terminals of each error. Names have one letter."""
    try:
        tree = parser.parse_tokens(names)
        tree, errors = shown(tree), tree.errors
    except lexloom.ParseError as error:
        tree, errors = "failed", [error]
    except lexloom.RuleError:
        return "endless", []
    return tree, [((error.position + 1) // 2, ",".join(error.expected)) for error in errors]


C_PROLOGUE = r"""
%define api.value.type {const char *}
%{
#define _GNU_SOURCE
#include <stdio.h>
static char line[999], *at, errors[999], *last_error;
static const char *tree;
static int fuel, index_of_token;
static int yylex(void);
static void yyerror(const char *why) { last_error += sprintf(last_error, "|%d", index_of_token); }
#define NODE(value, ...) if (!--fuel) YYABORT; asprintf((char **) &value, __VA_ARGS__); tree = value
%}
"""

C_EPILOGUE = r"""
%%
static int yylex(void) {
    index_of_token = at - line;
    if (*at == '\n') return 0;
    asprintf((char **) &yylval, "%c", *at);
    return 300 + *at++ - 'A';
}

int main(void) {
    while ((at = fgets(line, sizeof line, stdin))) {
        *(last_error = errors) = 0;
        fuel = 2000;
        int status = yyparse();
        printf("%s%s\n", !fuel ? "endless" : status ? "failed" : tree, errors);
    }
}
"""

RUST_DRIVER = """
macro_rules! driver {
    ($module:ident, $inputs:expr) => {{
        use $module::*;
        struct Trees(String);
        impl Actions for Trees {
            type Value = String;
            fn reduce<const N: usize>(&mut self, production: usize, values: [String; N]) -> String {
                let parts = values.iter().filter(|value| !value.is_empty());
                match PRODUCTIONS[production].0 {
                    name if name.starts_with('$') => String::new(),
                    name => parts.fold(format!("({name}"), |all, part| all + " " + part) + ")",
                }
            }
            fn error(&mut self) -> String {
                "error".into()
            }
            fn syntax_error(&mut self, error: &SyntaxError) {
                let names: Vec<_> = error.expected.iter().map(|terminal| terminal.name()).collect();
                self.0 += &format!("|{} {}", error.index, names.join(","));
            }
        }
        for input in $inputs {
            let (mut trees, names) = (Trees(String::new()), input.chars().map(String::from));
            let terminal = |name: &str| Terminal::named(name).unwrap_or(Terminal::UndefinedToken);
            match parse(&mut trees, names.map(|name| (terminal(&name), name))) {
                Ok(tree) => println!("{tree}{}", trees.0),
                Err(error) if error.is_endless => println!("endless"),
                Err(_) => println!("failed{}", trees.0),
            }
        }
    }};
}
"""


def run_rust(folder, source, modules):
    """Compiles a program with each parser as a module, refuses any warning, and runs it."""
    for name, parser in modules.items():
        (folder / f"{name}.rs").write_text(parser.to_rust())
    (folder / "main.rs").write_text("".join(f"mod {name};\n" for name in modules) + source)
    run("rustc", "--edition=2024", "-Dwarnings", "main.rs", cwd=folder)
    return run(folder / "main")


def direct_outcomes(folder, cases):
    """As `tables_outcome`, for each input of each pair of a parser and its inputs."""
    calls = [f"driver!(p{at}, {json.dumps(inputs)});" for at, (_, inputs) in enumerate(cases)]
    modules = {f"p{at}": parser for at, (parser, _) in enumerate(cases)}
    for line in run_rust(
        folder, f"{RUST_DRIVER} fn main() {{ {' '.join(calls)} }}", modules
    ).splitlines():
        tree, *errors = line.split("|")
        errors = [(int(error.split(" ")[0]), error.split(" ")[1]) for error in errors]
        yield tree, errors[:1] if tree == "failed" else errors
