//! The lexicon against `BTreeMap` and brute force.

use lexloom_lexicon::{Fuzzy, Lexicon};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use std::collections::{BTreeMap, BTreeSet};

type Model = BTreeMap<Vec<u8>, i64>;

#[derive(Clone, Debug)]
enum Step {
    /// Sets the stem, and `count` keys that add a multiple of `stride` to it in digits.
    Set {
        stem: Vec<u8>,
        count: u32,
        stride: u32,
        value: i64,
    },
    /// Removes the keys with the prefix, except one in each `keep_every`.
    Remove {
        prefix: Vec<u8>,
        keep_every: usize,
    },
    Reopen,
    Query(Vec<u8>, Vec<u8>),
}

fn key() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        30 => select(&b"\0\xFFa/12"[..]).prop_map(|byte| vec![byte]),
        2 => (5..40usize).prop_map(|len| vec![b'a'; len]),
        1 => select(&[900, 4080, 5000][..]).prop_map(|len| vec![b'a'; len]),
    ];
    vec(piece, 0..4).prop_map(|pieces| pieces.concat())
}

fn step() -> impl Strategy<Value = Step> {
    let value = (any::<i64>(), 0..64u32).prop_map(|(value, shift)| value >> shift);
    prop_oneof![
        6 => (key(), select(&[0, 0, 3, 300, 4000][..]), select(&[1, 7919][..]), value)
            .prop_map(|(stem, count, stride, value)| Step::Set { stem, count, stride, value }),
        3 => (key(), select(&[2, 50, usize::MAX][..]))
            .prop_map(|(prefix, keep_every)| Step::Remove { prefix, keep_every }),
        1 => Just(Step::Reopen),
        4 => (key(), key()).prop_map(|(low, high)| Step::Query(low, high)),
    ]
}

fn owned<'a>(entries: impl IntoIterator<Item = (&'a [u8], i64)>) -> Vec<(Vec<u8>, i64)> {
    entries.into_iter().map(|(key, value)| (key.to_vec(), value)).collect()
}

fn check_queries(lexicon: &Lexicon, model: &Model, low: &[u8], high: &[u8]) {
    let chosen = |test: &dyn Fn(&[u8]) -> bool| {
        owned(model.iter().map(|(key, value)| (&key[..], *value)).filter(|entry| test(entry.0)))
    };
    assert!(
        owned(lexicon.range(low, Some(high)).map(Result::unwrap))
            == chosen(&|key| (low..high).contains(&key))
    );
    let below = chosen(&|key| key.starts_with(low));
    assert!(owned(lexicon.with_prefix(low).map(Result::unwrap)) == below);
    let text = [low, high].concat();
    assert!(owned(lexicon.prefixes(&text).unwrap()) == chosen(&|key| text.starts_with(key)));
    let next: BTreeSet<_> =
        below.iter().filter_map(|(key, _)| key.get(low.len()..=low.len())).collect();
    assert!(lexicon.next_chars(low).unwrap() == Vec::from_iter(next));

    let folder = [low, b"/"].concat();
    let names = model
        .keys()
        .filter_map(|key| key.strip_prefix(&folder[..])?.split(|&byte| byte == b'/').next());
    let names: BTreeSet<_> = names.filter(|name| !name.is_empty()).collect();
    assert!(lexicon.children(&folder, "/").unwrap() == Vec::from_iter(names));
    assert_eq!(lexicon.get(low).unwrap(), model.get(low).copied());
}

fn check_all(lexicon: &Lexicon, model: &Model) {
    assert_eq!(lexicon.len(), model.len());
    assert!(
        lexicon.iter().map(Result::unwrap).eq(model.iter().map(|(key, value)| (&key[..], *value)))
    );
    let keys: Vec<_> =
        model.keys().flat_map(|key| [key.clone(), [key, &b"1"[..]].concat()]).collect();
    let expected = keys.iter().map(|key| model.get(key).copied().unwrap_or(77));
    assert!(lexicon.get_many(&keys, 77).unwrap().into_iter().eq(expected));
}

fn distance(a: &[char], b: &[char], transpositions: bool) -> usize {
    let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
    for (i, j) in (0..=a.len()).flat_map(|i| (0..=b.len()).map(move |j| (i, j))) {
        table[i][j] = match i.min(j) {
            0 => i.max(j),
            _ => (table[i - 1][j].min(table[i][j - 1]) + 1)
                .min(table[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1])),
        };
        if transpositions && i.min(j) > 1 && (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]) {
            table[i][j] = table[i][j].min(table[i - 2][j - 2] + 1);
        }
    }
    table[a.len()][b.len()]
}

fn numbered(keys: &BTreeSet<String>) -> Lexicon {
    keys.iter().zip(0..).collect()
}

fn config(cases: u32) -> ProptestConfig {
    let scale = std::env::var("LEXLOOM_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (cases, rng_seed) = (cases * scale, RngSeed::Fixed(4));
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_time: 20_000,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn any_steps_agree_with_btree_map(steps in vec(step(), 1..30)) {
        let (mut lexicon, mut model, folder) = (Lexicon::new(), Model::new(), tempfile::tempdir().unwrap());
        let path = folder.path().join("saved");
        for step in steps {
            match step {
                Step::Set { stem, count, stride, value } => {
                    let count = if stem.len() > 800 { count.min(600) } else { count };
                    let more = (0..count).map(|n| [&stem[..], format!("{:04}", n * stride % 10_000).as_bytes()].concat());
                    for key in more.chain([stem.clone()]) {
                        assert_eq!(lexicon.insert(&key, value).unwrap(), model.insert(key, value));
                    }
                }
                Step::Remove { prefix, keep_every } => {
                    let keys = model.keys().filter(|key| key.starts_with(&prefix)).zip(1..);
                    let keys: Vec<_> = keys.filter(|(_, n)| n % keep_every != 0).map(|(key, _)| key.clone()).collect();
                    for key in keys.iter().chain([&prefix]) {
                        assert_eq!(lexicon.remove(key).unwrap(), model.remove(key));
                    }
                }
                Step::Reopen => {
                    lexicon.save(&path).unwrap();
                    lexicon = Lexicon::open(&path).unwrap();
                }
                Step::Query(low, high) => check_queries(&lexicon, &model, &low, &high),
            }
        }
        check_all(&lexicon, &model);
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn fuzzy_agrees_with_brute_force(
        keys in prop::collection::btree_set("[abéè東]{0,7}", 0..1500),
        query in "[abcéè東]{0,8}",
        limit in select(&[0, 1, 1, 2, 2, 3, 5, usize::MAX][..]),
        transpositions: bool,
    ) {
        let chars = |text: &str| text.chars().collect::<Vec<_>>();
        let all = keys.iter().zip(0..).map(|(key, value)| (key.clone().into_bytes(), value, distance(&chars(key), &chars(&query), transpositions)));
        let mut expected: Vec<_> = all.filter(|near| near.2 <= limit).collect();
        expected.sort_by_key(|near| near.2);
        prop_assert_eq!(numbered(&keys).fuzzy(&query, Fuzzy { distance: limit, transpositions }).unwrap(), expected);
    }
}

#[test]
fn a_tree_of_three_levels_grows_and_shrinks() {
    let (mut lexicon, mut model) = (Lexicon::new(), Model::new());
    let key =
        |n: u32| format!("{:08x}{}", n.wrapping_mul(0x9E37_79B9), "x".repeat(1500)).into_bytes();
    for n in 0..100_000 {
        assert_eq!(lexicon.insert(&key(n), n.into()).unwrap(), model.insert(key(n), n.into()));
    }
    check_queries(&lexicon, &model, b"7f", b"81");
    let cancelled = lexloom_lexicon::Control::new().cancel_when(&|| true);
    let bytes = lexicon.to_bytes().unwrap();
    assert!(cancelled.run(|| lexicon.write(&mut std::io::sink())).is_err());
    assert!(cancelled.run(|| Lexicon::from_bytes(bytes)).is_err());
    for n in (0..100_000).filter(|n| n % 5000 != 0) {
        assert_eq!(lexicon.remove(key(n)).unwrap(), model.remove(&key(n)));
    }
    check_all(&lexicon, &model);
}
