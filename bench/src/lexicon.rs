//! The lexicon against hash tables, tries, trees and finite-state maps.

use crate::maps::{Art, BTree, Cedar, Fst, HashMap, Key, Map, weighed};
use crate::timing::{Rival, agreeing, race, race_for, row};
use fst::{IntoStreamer, Streamer};
use lexloom::Lexicon;
use std::collections::HashSet;
use std::ffi::CStr;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

pub fn run(corpora: &Path, only: &[&str]) {
    let is_wanted = |row: &str| only.is_empty() || only.contains(&row);
    for corpus in ["words", "paths", "arabic"] {
        for (size, label) in [(10_000, "10k"), (4_000_000, "4M")] {
            if is_wanted(&format!("{corpus}-{label}")) {
                let text = std::fs::read_to_string(corpora.join(format!("{corpus}.txt"))).unwrap();
                compare(
                    &format!("{corpus} {label}"),
                    &distinct_keys(&text, size + size / 16),
                    size,
                    corpus == "words" && is_wanted("symspell"),
                );
            }
        }
    }
    if is_wanted("texts") {
        crate::lexicon_texts::run(corpora);
    }
}

/// In random order. A corpus with too few is stretched by putting a short key before another.
pub fn distinct_keys(text: &str, count: usize) -> Vec<String> {
    let (mut seen, mut random) = (HashSet::new(), fastrand::Rng::with_seed(1));
    let mut keys: Vec<String> =
        text.split_whitespace().filter(|key| seen.insert(*key)).map(String::from).collect();
    random.shuffle(&mut keys);
    let given = keys.len();
    let tails = keys.iter().filter_map(|key| key.rsplit('/').next());
    let heads: Vec<String> = tails
        .filter(|head| head.len() <= 10)
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .map(String::from)
        .collect();
    for n in 0..count.saturating_sub(given) {
        keys.push(format!("{} {}", heads[n / given * 7 % heads.len()], keys[n % given]));
    }
    random.shuffle(&mut keys);
    keys.truncate(count);
    keys
}

/// Keys end to end, as a program that reads them would have them.
fn packed<'a>(keys: impl Iterator<Item = &'a String>) -> String {
    keys.flat_map(|key| [key, "\0"]).collect()
}

fn unpacked(packed: &str) -> Vec<Key<'_>> {
    let key = |text| Key {
        text: &text[..str::len(text) - 1],
        with_nul: CStr::from_bytes_with_nul(str::as_bytes(text)).unwrap(),
    };
    packed.split_inclusive('\0').map(key).collect()
}

fn filled<M: Map>(keys: &[Key]) -> M {
    let mut map = M::default();
    keys.iter().zip(0..).for_each(|(&key, value)| map.put(key, value));
    map
}

/// The best times to insert all keys and to remove them again.
fn churn<M: Map>(keys: &[Key], removed: &[Key]) -> [(&'static str, f64); 2] {
    let mut best = [(M::NAME, f64::MAX); 2];
    for _ in 0..(300_000 / keys.len()).max(1) {
        let start = Instant::now();
        let mut map: M = filled(keys);
        let middle = Instant::now();
        assert!(removed.iter().all(|&key| map.take(key)));
        best[0].1 = best[0].1.min((middle - start).as_secs_f64());
        best[1].1 = best[1].1.min(middle.elapsed().as_secs_f64());
    }
    best
}

fn getter<'a, M: Map>(map: &'a M, queries: &'a [Key]) -> Rival<'a, i64> {
    (M::NAME, Box::new(move || queries.iter().map(|&key| map.find(key).unwrap_or(-1)).sum()))
}

fn lister<'a, M: Map>(map: &'a M, prefixes: &'a [&str]) -> Rival<'a, i64> {
    (M::NAME, Box::new(move || prefixes.iter().filter_map(|prefix| map.list(prefix)).sum()))
}

fn compare(name: &str, all: &[String], size: usize, with_symspell: bool) {
    let mut random = fastrand::Rng::with_seed(2);
    let mut order: Vec<_> = all[..size].iter().collect();
    random.shuffle(&mut order);
    let hit_or_miss = (0..500_000).map(|_| {
        if random.bool() { &all[random.usize(..size)] } else { &all[random.usize(size..all.len())] }
    });
    let texts = [packed(all[..size].iter()), packed(order.into_iter()), packed(hit_or_miss)];
    let [keys, removed, queries] = texts.each_ref().map(|text| unpacked(text));
    let each = |count: usize| move |seconds: f64| format!("{:.0}", seconds * 1e9 / count as f64);

    let churns = [churn::<Lexicon>, churn::<Art>, churn::<Cedar>, churn::<BTree>]
        .map(|churn| churn(&keys, &removed));
    row(&format!("{name}, insert, ns"), &churns.map(|times| times[0]), 2.0, each(size));
    row(&format!("{name}, remove, ns"), &churns.map(|times| times[1]), 2.0, each(size));

    let ((ours, our_bytes), (hashed, hashed_bytes)) =
        (weighed(|| filled::<Lexicon>(&keys)), weighed(|| filled::<HashMap>(&keys)));
    if size > 1_000_000 {
        row(
            &format!("{name}, bytes a key"),
            &[("", our_bytes), ("hashbrown", hashed_bytes)],
            2.0,
            |bytes| format!("{:.0}", bytes / size as f64),
        );
    }
    let (art, cedar, tree): (Art, Cedar, BTree) = (filled(&keys), filled(&keys), filled(&keys));
    let fst = Fst::new(&tree);
    let texts: Vec<&str> = queries.iter().map(|key| key.text).collect();
    let times = race_for(
        5,
        agreeing(vec![
            ("", Box::new(|| ours.get_many(&texts, -1).unwrap().iter().sum())),
            getter(&hashed, &queries),
            getter(&ours, &queries),
            getter(&art, &queries),
            getter(&cedar, &queries),
            getter(&tree, &queries),
            (
                "fst",
                Box::new(|| {
                    texts.iter().map(|key| fst.0.get(key).map_or(-1, |value| value as i64)).sum()
                }),
            ),
        ]),
    );
    row(&format!("{name}, get, ns"), &times[2..], 2.0, each(queries.len()));
    row(&format!("{name}, get, ns"), &[times[2], times[1]], 1.0, each(queries.len()));
    row(&format!("{name}, get in batches, ns"), &times[..2], 2.0, each(queries.len()));

    let prefixes: Vec<&str> = removed[..2000]
        .iter()
        .map(|key| &key.text[..key.text.ceil_char_boundary(key.text.len() * 2 / 3)])
        .collect();
    let by_fst: Rival<i64> =
        ("fst", Box::new(|| prefixes.iter().map(|prefix| fst.list(prefix)).sum()));
    let times = race_for(
        3,
        agreeing(vec![
            lister(&ours, &prefixes),
            lister(&art, &prefixes),
            lister(&tree, &prefixes),
            by_fst,
        ]),
    );
    row(&format!("{name}, list by prefix, ns"), &times, 1.0, each(prefixes.len()));

    for distance in [1, 2] {
        fuzzy(name, &ours, &fst, &texts[..100], distance);
    }
    if with_symspell {
        symspell(name, &ours, our_bytes, &keys, &texts[..100]);
    }
}

fn micros(count: usize) -> impl Fn(f64) -> String {
    move |seconds| format!("{:.1}", seconds * 1e6 / count as f64)
}

fn fuzzy(name: &str, ours: &Lexicon, fst: &Fst, queries: &[&str], distance: u8) {
    fn total(map: &Fst, automaton: impl fst::Automaton) -> i64 {
        let (mut stream, mut total) = (map.0.search(automaton).into_stream(), 0);
        while let Some((_, value)) = stream.next() {
            total += value as i64 + 1;
        }
        total
    }
    let by_lexloom = || {
        queries
            .iter()
            .flat_map(|query| ours.fuzzy(query, usize::from(distance)).unwrap())
            .map(|near| near.1 + 1)
            .sum::<i64>()
    };
    let builder = levenshtein_automata::LevenshteinAutomatonBuilder::new(distance, false);
    let by_tables = || queries.iter().map(|query| total(fst, builder.build_dfa(query))).sum();
    let built_in = |query| {
        fst::automaton::Levenshtein::new_with_limit(query, distance.into(), usize::MAX).unwrap()
    };
    let by_own = || queries.iter().map(|&query| total(fst, built_in(query))).sum();
    let mut rivals = agreeing(vec![
        ("", Box::new(by_lexloom)),
        ("fst with levenshtein_automata", Box::new(by_tables)),
    ]);
    // fst's own automaton misses some keys beyond ASCII, and is timed all the same.
    rivals.push(("fst", Box::new(by_own)));
    row(&format!("{name}, fuzzy {distance}, µs"), &race_for(2, rivals), 2.0, micros(queries.len()));
}

/// SymSpell counts a swap as one edit, and keeps a table of deletions to do so quickly.
fn symspell(name: &str, ours: &Lexicon, our_bytes: f64, keys: &[Key], queries: &[&str]) {
    let (speller, bytes) = weighed(|| {
        let mut speller = symspell::SymSpell::<symspell::UnicodeStringStrategy>::default();
        keys.iter().for_each(|key| {
            _ = speller.load_dictionary_line(&format!("{} 1", key.text), 0, 1, " ")
        });
        speller
    });
    let fuzzy = lexloom::Fuzzy { distance: 2, transpositions: true };
    let peer = format!("SymSpell ({:.0} times the memory)", bytes / our_bytes);
    let times = race(vec![
        ("", Box::new(|| queries.iter().for_each(|query| _ = black_box(ours.fuzzy(query, fuzzy))))),
        (
            &peer,
            Box::new(|| {
                queries.iter().for_each(|query| {
                    _ = black_box(speller.lookup(query, symspell::Verbosity::All, 2))
                })
            }),
        ),
    ]);
    row(&format!("{name}, fuzzy 2 with swaps, µs"), &times, 0.0, micros(queries.len()));
}
