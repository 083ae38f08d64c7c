//! Uses each part of Lexloom in WebAssembly, where there are no threads, files or clock.
//!
//! `scripts/check-wasm` builds it and runs it in Node. The texts are long enough to reach the SIMD
//! kernels, and the paths that would use several threads elsewhere.
#![cfg(target_family = "wasm")]

use lexloom::{
    Analysis, Analyzer, Control, Counter, ErrorKind, Format, Fuzzy, Lexer, Lexicon, Parser, Result,
    Rule, Target, Tokenizer,
};

const WORDS: usize = 200_000;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    fn print(address: *const u8, length: usize);
}

fn say(message: &str) {
    // SAFETY: the host only reads these bytes, and only during the call.
    unsafe { print(message.as_ptr(), message.len()) };
}

/// The entry point, which `run.mjs` calls. A failure prints its message and traps.
#[unsafe(no_mangle)]
pub extern "C" fn run() {
    std::panic::set_hook(Box::new(|panic| say(&panic.to_string())));
    let words: Vec<String> = (0..WORDS).map(|number| format!("wé{number}")).collect();
    let text = words.join(" ");
    scan(&text).expect("the lexer works");
    look_up(&words).expect("the lexicon works");
    count(&words).expect("the vectorizer works");
    encode(&words).expect("the tokenizer works");
    parse(&text).expect("the parser works");
    refuse_files();
    say("all five parts run in WebAssembly");
}

fn scan(text: &str) -> Result<()> {
    let lexer = Lexer::new([Rule::new("space", r"\s+").skip(), Rule::new("word", r"\w+")])?;
    let after_spaces = text.match_indices(' ').map(|(at, _)| at + 1);
    assert!(lexer.scan(text)?.starts()[1..].iter().copied().eq(after_spaces));

    // A back-reference needs the backtracker.
    let doubles = Lexer::new([Rule::new("double", r"(\w)\1"), Rule::new("other", ".").skip()])?;
    assert_eq!(doubles.scan("a llama sees")?.starts(), [2, 9]);

    let cancelled = Control::new().cancel_when(&|| true).run(|| lexer.scan(text));
    assert_eq!(cancelled.err().map(|error| error.kind()), Some(ErrorKind::Interrupted));
    Ok(())
}

fn look_up(words: &[String]) -> Result<()> {
    let mut lexicon = Lexicon::new();
    for (word, value) in words.iter().zip(1 << 40..) {
        lexicon.insert(word.as_str(), value)?;
    }
    for (word, value) in words.iter().zip(1 << 40..) {
        assert_eq!(lexicon.get(word.as_str())?, Some(value));
    }
    assert_eq!(lexicon.with_prefix("wé19999").count(), 11);
    let near = lexicon.fuzzy("éw123456", Fuzzy { distance: 1, transpositions: true })?;
    assert_eq!(near.len(), 1);

    let mut sorted: Vec<&str> = words.iter().map(String::as_str).collect();
    lexloom::sort(&mut sorted);
    assert!(sorted.is_sorted());
    Ok(())
}

fn count(words: &[String]) -> Result<()> {
    let documents: Vec<String> = words.chunks(100).map(|chunk| chunk.join(" THE ")).collect();
    let documents: Vec<&str> = documents.iter().map(String::as_str).collect();
    let mut counter = Counter::new(Target::Learnt);
    counter.add(&Analyzer::new(Analysis::default())?, &documents)?;
    let (_, rows, _) = counter.learn(1..=u64::MAX);
    let matrix = rows.into_matrix::<i32, f64>();
    assert_eq!(matrix.data.len(), 101 * documents.len());
    assert_eq!(matrix.data.iter().sum::<f64>(), 199.0 * documents.len() as f64);
    Ok(())
}

fn encode(words: &[String]) -> Result<()> {
    let digits = (0..10).map(|digit| format!("##{digit}\n"));
    let vocab = String::from("[UNK]\nwe\n") + &digits.collect::<String>();
    let format = Format::Vocab { lowercase: true };
    let tokenizer = Tokenizer::new(vocab.into_bytes(), format, Default::default())?;
    let text = words.join(" ");
    let ids = tokenizer.encode_ids(text.as_str(), true)?;
    assert!(tokenizer.decode(&ids, true)? == text.replace('é', "e"));
    assert_eq!(tokenizer.encode("é Wé7", None, true)?.offsets, [[0, 2], [3, 6], [6, 7]]);
    Ok(())
}

fn parse(text: &str) -> Result<()> {
    let parser = Parser::new("start: item+\nitem: WORD\nWORD: /\\w+/\n%ignore \" \"")?;
    assert_eq!(parser.parse(text)?.root().children().count(), WORDS);

    // The deepest nesting that a pattern may have fits on the stack.
    let nested = format!("start: /{}a{}/", "(b|".repeat(199), ")+".repeat(199));
    Parser::new(&nested)?.parse("ab")?;
    Ok(())
}

/// A call that needs a file fails with an error, and does not trap.
fn refuse_files() {
    let unsupported = Some(ErrorKind::Io(std::io::ErrorKind::Unsupported));
    assert_eq!(Tokenizer::from_file("tokenizer.json").err().map(|error| error.kind()), unsupported);
}
