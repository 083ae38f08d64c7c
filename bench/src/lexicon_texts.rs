//! The lexicon on whole texts: finding keys, lexing with keywords, and sorting.

use crate::lexer_peers::{Output, peers};
use crate::lexicon::distinct_keys;
use crate::maps::HashMap;
use crate::timing::{Rival, agreeing, race_for, row};
use daachorse::DoubleArrayAhoCorasickBuilder;
use lexloom::{Columns, LexerBuilder, Lexicon};
use std::path::Path;

pub fn run(corpora: &Path) {
    lexloom::set_threads(1);
    let read = |name: &str| {
        std::fs::read_to_string(corpora.join(format!("{name}.txt"))).unwrap().replace('\0', " ")
    };
    let (english, others) = (read("english"), distinct_keys(&read("words"), 4_000_000));
    let words = distinct_keys(&english.replace(|c: char| !c.is_ascii_alphabetic(), " "), 200_000);
    // The peers find no key of several tokens.
    let single = words.iter().chain(&others).filter(|key| key.chars().all(char::is_alphabetic));
    find_all(&english, &Vec::from_iter(single.clone().take(100_000).cloned()));
    keywords(&english, single.take(1_000_000));
    sort(&others);
    merge_ranges();
}

fn rate(text: &str) -> impl Fn(f64) -> String {
    move |seconds| format!("{:.0}", text.len() as f64 / 1e6 / seconds)
}

fn numbered<'a>(keys: impl Iterator<Item = &'a String>, first: i64) -> Lexicon {
    let mut lexicon = Lexicon::new();
    keys.zip(first..).for_each(|(key, value)| _ = lexicon.insert(key, value).unwrap());
    lexicon
}

fn find_all(text: &str, keys: &[String]) {
    let ours = numbered(keys.iter(), 0);
    let mut builder = aho_corasick::AhoCorasick::builder();
    builder
        .match_kind(aho_corasick::MatchKind::LeftmostLongest)
        .kind(Some(aho_corasick::AhoCorasickKind::DFA));
    let corasick = builder.build(keys).unwrap();
    let horse = DoubleArrayAhoCorasickBuilder::new()
        .match_kind(daachorse::MatchKind::LeftmostLongest)
        .build::<_, _, u32>(keys)
        .unwrap();
    for whole_words in [true, false] {
        // Each key is one word, so a filter after the search gives the peers the same matches.
        let is_word = |at: usize| {
            text.as_bytes()
                .get(at)
                .is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let is_kept = |found: &(usize, usize, i64)| {
            !whole_words || !(is_word(found.0.wrapping_sub(1)) || is_word(found.1))
        };
        let times = race_for(
            3,
            agreeing(vec![
                ("", Box::new(|| ours.find_all(text, whole_words).unwrap())),
                (
                    "aho-corasick",
                    Box::new(|| {
                        corasick
                            .find_iter(text)
                            .map(|m| (m.start(), m.end(), m.pattern().as_u64() as i64))
                            .filter(is_kept)
                            .collect()
                    }),
                ),
                (
                    "daachorse",
                    Box::new(|| {
                        horse
                            .leftmost_find_iter(text)
                            .map(|m| (m.start(), m.end(), m.value().into()))
                            .filter(is_kept)
                            .collect()
                    }),
                ),
            ]),
        );
        let how = if whole_words { "whole words" } else { "inside words" };
        row(&format!("`find_all`, 100,000 keys, {how}, MB/s"), &times, 2.0, rate(text));
    }
}

fn keywords<'a>(text: &str, keys: impl Iterator<Item = &'a String> + Clone) {
    let text = &text.replace(|c: char| c.is_ascii_digit() || c == '_', " ");
    let builder =
        LexerBuilder::from_file(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/english.lex")).unwrap();
    let lexer = builder.keywords(numbered(keys.clone(), 10)).build().unwrap();
    let hashed: HashMap = keys.zip(10..).map(|(key, value)| (key.as_str().into(), value)).collect();
    let (mut columns, mut out, logos) =
        (Columns::default(), Output::with_room(text.len()), peers("english").0);
    let total = |kinds: &[i32]| kinds.iter().map(|&kind| i64::from(kind)).sum::<i64>();
    let theirs = || {
        let len = logos(text, &mut out);
        for token in
            (0..len).filter(|&token| text.as_bytes()[out.starts[token]].is_ascii_alphabetic())
        {
            out.kinds[token] = hashed
                .get(&text[out.starts[token]..out.ends[token]])
                .map_or(0, |&kind| kind as i32);
        }
        total(&out.kinds[..len])
    };
    let ours = || total(lexer.scan_into(text, &mut columns).unwrap().kinds());
    let times = race_for(
        5,
        agreeing(vec![("", Box::new(ours)), ("logos, then hashbrown", Box::new(theirs))]),
    );
    row("a lexer with a million keywords, MB/s", &times, 2.0, rate(text));
}

fn millis(seconds: f64) -> String {
    format!("{:.0}", seconds * 1e3)
}

fn sort(strings: &[String]) {
    let text = strings.join("\n");
    let strings: Vec<&str> = text.lines().collect();
    let by = |name, sort: fn(&mut [&str])| -> Rival<Vec<&str>> {
        let strings = &strings;
        (
            name,
            Box::new(move || {
                let mut copy = strings.clone();
                sort(&mut copy);
                copy
            }),
        )
    };
    let rivals = vec![
        by("", |strings| lexloom::sort(strings)),
        by("sort_unstable", |strings| strings.sort_unstable()),
    ];
    row("sort 4M strings, ms", &race_for(3, agreeing(rivals)), 2.0, millis);
}

fn merge_ranges() {
    let mut random = fastrand::Rng::with_seed(3);
    let ranges: Vec<[i64; 2]> = (0..10_000_000)
        .map(|_| random.i64(0..1 << 32))
        .map(|start| [start, start + 1 + start % 800])
        .collect();
    let sweep = || {
        let mut ranges = ranges.clone();
        ranges.sort_unstable_by_key(|range| range[0]);
        ranges.dedup_by(|next, open| {
            (next[0] <= open[1]).then(|| open[1] = open[1].max(next[1])).is_some()
        });
        ranges
    };
    let rivals: Vec<Rival<_>> = vec![
        ("", Box::new(|| lexloom::merge_ranges(&ranges).unwrap())),
        ("sort_unstable, then a sweep", Box::new(sweep)),
    ];
    row("merge 10M ranges, ms", &race_for(5, agreeing(rivals)), 2.0, millis);
}
