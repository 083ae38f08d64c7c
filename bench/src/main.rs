//! The benchmarks of the Rust interface. `bench/run` builds and starts this.

mod calls;
mod direct;
mod lexer;
mod lexer_peers;
mod lexicon;
mod lexicon_texts;
mod machine;
mod maps;
mod parser;
mod parser_peers;
mod timing;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["build", grammar] => direct::build(grammar.as_ref()),
        ["calls", folder, model] => calls::run(folder.as_ref(), model),
        ["direct", folder] => direct::run(folder.as_ref()),
        ["lexer", corpora, ref only @ ..] => lexer::run(corpora.as_ref(), only),
        ["lexicon", corpora, ref only @ ..] => lexicon::run(corpora.as_ref(), only),
        ["machine", corpora] => machine::run(corpora.as_ref()),
        ["parser", corpora, ref only @ ..] => parser::run(corpora.as_ref(), only),
        // The rows of this part all go through Python.
        ["vectorizers", _] => {}
        _ => panic!("usage: lexloom-bench PART CORPORA [ROW…]"),
    }
}
