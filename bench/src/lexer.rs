//! The lexer against logos, re2c and flex.

use crate::lexer_peers::{LogosScanner, Output, peers};
use crate::timing::{Rival, race, row};
use lexloom::{Columns, Lexer, Tokens};
use std::hint::black_box;
use std::path::Path;

/// Each row's corpus, and its rule file.
const ROWS: [(&str, &str); 5] =
    [("c", "c"), ("json", "json"), ("english", "english"), ("multi", "multi"), ("arabic", "multi")];

pub fn run(corpora: &Path, only: &[&str]) {
    for (corpus, rules) in ROWS.into_iter().filter(|row| only.is_empty() || only.contains(&row.0)) {
        // The C peers take a NUL for the end.
        let text = std::fs::read_to_string(corpora.join(format!("{corpus}.txt")))
            .unwrap()
            .replace('\0', " ");
        let lexer =
            Lexer::from_file(format!("{}/rules/{rules}.lex", env!("CARGO_MANIFEST_DIR"))).unwrap();
        large(corpus, rules, &lexer, &text);
        small(corpus, peers(rules).0, &lexer, &text);
    }
}

fn assert_agree(peer: &str, ours: &Tokens, theirs: &Output, len: usize) {
    let columns = (&theirs.kinds[..len], &theirs.starts[..len], &theirs.ends[..len]);
    assert!((ours.kinds(), ours.starts(), ours.ends()) == columns, "{peer} finds other tokens");
}

fn large(corpus: &str, rules: &str, lexer: &Lexer, text: &str) {
    let ours = |threads| -> Rival {
        let mut columns = Columns::default();
        let work = move || {
            lexloom::set_threads(threads);
            black_box(lexer.scan_into(text, &mut columns).unwrap());
        };
        ("one thread", Box::new(work))
    };
    let (tokens, (logos, c_scanners)) = (lexer.scan(text).unwrap(), peers(rules));
    let mut rivals = vec![ours(2), ours(1)];

    let mut out = Output::with_room(text.len());
    let len = logos(text, &mut out);
    assert_agree("logos", &tokens, &out, len);
    rivals.push(("logos", Box::new(move || _ = black_box(logos(text, &mut out)))));
    for scanner in c_scanners {
        let (mut text, mut out) =
            ([text.as_bytes(), &[0, 0]].concat(), Output::with_room(text.len()));
        let len = scanner.scan(&mut text, &mut out);
        assert_agree(scanner.name, &tokens, &out, len);
        rivals.push((
            scanner.name,
            Box::new(move || _ = black_box(scanner.scan(&mut text, &mut out))),
        ));
    }

    let times = race(rivals);
    let rate = |seconds: f64| format!("{:.0}", text.len() as f64 / 1e6 / seconds);
    row(&format!("{corpus}, one thread, MB/s"), &times[1..], 2.0, rate);
    row(&format!("{corpus}, two threads, MB/s"), &times[..2], 1.7, rate);
}

/// Many different pieces, each of whole tokens, so that no branch predictor can learn them.
fn small(corpus: &str, logos: LogosScanner, lexer: &Lexer, text: &str) {
    let tokens = lexer.scan(text).unwrap();
    let ending_at = |end: usize| tokens.ends().binary_search(&end).is_ok();
    let starts = tokens
        .starts()
        .iter()
        .step_by(tokens.len() / 200_000 + 1)
        .filter(|&&start| ending_at(start + 100));
    let pieces: Vec<String> =
        starts.map(|&start| text[start..start + 100].into()).take(10_000).collect();

    let (mut columns, mut out) = (Columns::default(), Output::with_room(100));
    for piece in &pieces {
        let len = logos(piece, &mut out);
        assert_agree("logos", &lexer.scan(piece.as_str()).unwrap(), &out, len);
    }
    let ours = || {
        pieces.iter().for_each(|piece| _ = black_box(lexer.scan_into(piece, &mut columns).unwrap()))
    };
    let theirs = || pieces.iter().for_each(|piece| _ = black_box(logos(piece, &mut out)));
    let times = race(vec![("", Box::new(ours)), ("logos", Box::new(theirs))]);
    let each = |seconds: f64| format!("{:.0}", seconds * 1e9 / pieces.len() as f64);
    row(&format!("{corpus}, 100 bytes, ns"), &times, 1.0 / 1.5, each);
}
