//! The main calls of the Rust interface, on a tiny text and on a large one, as in `calls.py`.

use crate::timing::{Rival, race_for};
use lexloom::{
    Analysis, Analyzer, Counter, EncodeOptions, Lexer, Lexicon, Parser, Target, Text, Tokenizer,
};
use std::hint::black_box;
use std::path::Path;

/// `folder` has each text, and the same as JSON.
pub fn run(folder: &Path, model: &str) {
    let read = |name: String| std::fs::read_to_string(folder.join(name)).unwrap();
    let [tiny, large @ ..] = ["tiny", "1", "2", "4"].map(|name| {
        let (text, json) = (read(name.into()), read(format!("{name}.json")));
        let calls = if name == "tiny" { 100 } else { 1 };
        let times = time(&text, &json, model, calls);
        let figure = |seconds: f64| match calls {
            1 => format!("{:.0}", text.chars().count() as f64 / seconds / 1e6),
            _ => format!("{:.1}", seconds / calls as f64 * 1e6),
        };
        Vec::from_iter(times.into_iter().map(|(name, seconds)| (name, figure(seconds))))
    });
    for (row, (name, micros)) in tiny.iter().enumerate() {
        let rates = large.each_ref().map(|figures| &*figures[row].1).join(" | ");
        println!("| Rust, {name} | {micros} | {rates} | |");
    }
}

fn time(text: &str, json: &str, model: &str, calls: usize) -> Vec<(String, f64)> {
    let (lexer, tokenizer) =
        (Lexer::preset("words").unwrap(), Tokenizer::from_file(model).unwrap());
    let parser = Parser::new(include_str!("../grammars/json.lark")).unwrap();
    let analyzer = Analyzer::new(Analysis::default()).unwrap();
    let (words, lines) = (Vec::from_iter(text.split_whitespace()), Vec::from_iter(text.lines()));
    let filled = || {
        let mut lexicon = Lexicon::new();
        words.iter().for_each(|&word| _ = lexicon.insert(word, 1).unwrap());
        lexicon
    };
    let (lexicon, ids) = (filled(), tokenizer.encode_ids(text, true).unwrap());
    let texts = Vec::from_iter(lines.iter().copied().map(Text::from));
    let learnt = || {
        let mut counter = Counter::new(Target::Learnt);
        counter.add(&analyzer, &lines).unwrap();
        counter.learn(0..=u64::MAX).1.into_matrix::<i32, i64>()
    };
    macro_rules! rivals {
        ($($name:literal => $call:expr,)*) => {
            vec![$(($name, Box::new(|| (0..calls).for_each(|_| _ = black_box($call))))),*]
        };
    }
    let rivals: Vec<Rival> = rivals! {
        "Lexer::scan" => lexer.scan(text).unwrap(),
        "Lexer::count" => lexer.count(text).unwrap(),
        "Stream::count" => lexer.stream(text.as_bytes()).count().unwrap(),
        "Lexicon::insert" => filled(),
        "Lexicon::get_many" => lexicon.get_many(&words, 0).unwrap(),
        "Lexicon::find_all" => lexicon.find_all(text, true).unwrap(),
        "Parser::parse" => parser.parse(json).unwrap(),
        "Parser::evaluate" => parser.evaluate(json, |_| 0u8).unwrap(),
        "Parser::events" => parser.events(json, |event| _ = black_box(event)).is_ok(),
        "Tokenizer::encode" => tokenizer.encode(text, None, true).unwrap(),
        "Tokenizer::encode_ids" => tokenizer.encode_ids(text, true).unwrap(),
        "Tokenizer::encode_arrays" => {
            tokenizer.encode_arrays(&texts, EncodeOptions::default()).unwrap()
        },
        "Tokenizer::decode" => tokenizer.decode(&ids, true).unwrap(),
        "Counter::add and learn" => learnt(),
    };
    race_for(3, rivals).into_iter().map(|(name, seconds)| (name.into(), seconds)).collect()
}
