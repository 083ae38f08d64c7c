//! The public API, against plain reference implementations.

use lexloom_vectorize::unstable::{
    CharTables, analyzer_with_tables, learn_streaming_counts, read_rows, read_terms, write_spill,
};
use lexloom_vectorize::{
    Accents, Analysis, Analyzer, Batch, Census, Control, Counter, Error, ErrorKind, Flags, Folding,
    Norm, Rows, Target, Text, Unit, Vocabulary, Weighting,
};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

const ALL: RangeInclusive<u64> = 0..=u64::MAX;

type Bag = BTreeMap<String, i64>;

/// Enough documents for several chunks on each thread, with both common and rare words.
fn corpus() -> Vec<String> {
    let mut state = 1u64;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) % bound
    };
    let mut documents = Vec::new();
    for _ in 0..3000 {
        let mut document = String::new();
        for _ in 0..below(30) {
            let stem = ["Cat", "éTÉ", "東京", "ΟΔΟΣ"][below(4) as usize];
            let rarity = 1 + below(5000);
            document += &format!("{stem}{} ", below(rarity));
        }
        documents.push(document);
    }
    documents
}

fn count(analysis: Analysis, target: Target, documents: &[impl AsRef<str>]) -> Counter {
    let mut counter = Counter::new(target);
    counter.add(&Analyzer::new(analysis).unwrap(), documents).unwrap();
    counter
}

fn count_words(documents: &[String]) -> Counter {
    count(Analysis::default(), Target::Learnt, documents)
}

fn terms(vocabulary: &Vocabulary) -> Vec<&str> {
    vocabulary.terms().iter().map(|term| str::from_utf8(term).unwrap()).collect()
}

/// Each row as its terms with their counts.
fn bags(vocabulary: &Vocabulary, rows: Rows) -> Vec<Bag> {
    let terms = terms(vocabulary);
    let matrix = rows.into_matrix::<i32, i64>();
    assert_eq!(matrix.columns, terms.len());
    let entry = |at: i32| {
        (terms[matrix.indices[at as usize] as usize].to_owned(), matrix.data[at as usize])
    };
    matrix.indptr.windows(2).map(|ends| (ends[0]..ends[1]).map(entry).collect()).collect()
}

fn reference_bag(document: &str, ngrams: RangeInclusive<usize>) -> Bag {
    let lowercase = document.to_lowercase();
    let words: Vec<_> = lowercase.split_whitespace().collect();
    let mut bag = Bag::new();
    for ngram in ngrams.flat_map(|n| words.windows(n)) {
        *bag.entry(ngram.join(" ")).or_default() += 1;
    }
    bag
}

#[track_caller]
fn assert_terms(analysis: Analysis, document: &str, expected: &[&str]) {
    assert_eq!(terms(&count(analysis, Target::Learnt, &[document]).learn(ALL).0), expected);
}

#[test]
fn counts_equal_the_reference_on_any_number_of_threads() {
    let documents = corpus();
    for (threads, ngrams) in [(1, 1..=1), (4, 1..=1), (4, 2..=3)] {
        let analysis = Analysis { ngrams: ngrams.clone(), ..Analysis::default() };
        let (vocabulary, rows, found) = Control::new()
            .threads(threads)
            .run(|| count(analysis, Target::Learnt, &documents).learn(ALL));
        assert!(terms(&vocabulary).is_sorted());
        assert_eq!(found, vocabulary.len());
        let expected = documents.iter().map(|document| reference_bag(document, ngrams.clone()));
        assert!(bags(&vocabulary, rows).into_iter().eq(expected));
    }
}

#[test]
fn pruning_and_a_fixed_vocabulary_keep_the_same_entries() {
    let documents = corpus();
    let mut expected: Vec<_> = documents.iter().map(|text| reference_bag(text, 1..=1)).collect();
    let mut frequencies = BTreeMap::<String, u64>::new();
    for term in expected.iter().flat_map(Bag::keys) {
        *frequencies.entry(term.clone()).or_default() += 1;
    }
    for bag in &mut expected {
        bag.retain(|term, _| (3..=9).contains(&frequencies[term]));
    }

    let (vocabulary, rows, found) = count_words(&documents).learn(3..=9);
    assert_eq!(found, frequencies.len());
    assert!(!vocabulary.is_empty() && vocabulary.len() < found);
    assert!(bags(&vocabulary, rows) == expected);

    let target = Target::Fixed(vocabulary.clone().into());
    let rows = count(Analysis::default(), target, &documents).into_rows();
    let unchanged = (0..vocabulary.len() as u32).collect();
    assert!(bags(&vocabulary, rows.renumber(unchanged, vocabulary.len())) == expected);
}

#[test]
fn shards_that_go_through_a_file_give_the_result_of_one_counter() {
    let documents = corpus();
    let (pruned, rows, _) = count_words(&documents).learn(2..=40);
    let (vocabulary, columns) = pruned.most_frequent(&rows.totals(), 500);
    let rows = rows.renumber(columns, vocabulary.len());

    let mut census = Census::new();
    let mut files = Vec::new();
    for shard in documents.chunks(700) {
        let (mut counts, rows) = count_words(shard).into_shard();
        counts.totals = Some(rows.totals());
        census.add(&counts.terms, &counts.documents, counts.totals.as_deref());
        let mut file = Vec::new();
        write_spill(&counts, &rows, &mut file).unwrap();
        files.push(file);
    }
    let selection = census.select(2..=40, Some(500));
    assert_eq!(selection.vocabulary, vocabulary);
    let idf = |&frequency| lexloom_vectorize::idf(frequency, documents.len());
    assert!(selection.documents.iter().map(idf).eq(rows.idf()));

    let read = |mut file: &[u8]| {
        let counts = read_terms(&mut file, true)?;
        let rows = read_rows(&mut file, counts.terms.len())?;
        Ok::<_, Error>(rows.renumber(vocabulary.columns(&counts.terms), vocabulary.len()))
    };
    let sharded = files.iter().flat_map(|file| bags(&vocabulary, read(file).unwrap()));
    assert!(sharded.eq(bags(&vocabulary, rows)));
    assert_eq!(read(&files[0][..files[0].len() - 9]).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn streams_hold_the_arrays_of_the_matrix() {
    fn append<T: Copy + Send>(all: &mut Vec<T>) -> impl FnMut(&[T]) -> Result<(), Error> + Send {
        |piece| {
            all.extend_from_slice(piece);
            Ok(())
        }
    }
    let mut counts = Vec::new();
    let (_, rows) = learn_streaming_counts(count_words(&corpus()), append(&mut counts)).unwrap();
    assert!(rows.clone().into_matrix::<i32, i64>().data == counts);

    let mut matrix = rows.clone().into_matrix::<i64, f64>();
    let idf = matrix.idf();
    let weighting = Weighting { sublinear: true, idf: Some(&idf), norm: Some(Norm::L2) };
    matrix.weigh(weighting);
    let (mut indptr, mut indices, mut data) = (Vec::<i64>::new(), Vec::<i64>::new(), Vec::new());
    rows.stream_indptr(append(&mut indptr)).unwrap();
    rows.stream_indices(append(&mut indices)).unwrap();
    rows.stream_weights(weighting, append(&mut data)).unwrap();
    assert!((indptr, indices, data) == (matrix.indptr, matrix.indices, matrix.data));
}

#[test]
fn each_unit_and_folding_gives_its_terms() {
    let with_unit = |unit, ngrams| Analysis { unit, ngrams, ..Analysis::default() };
    assert_terms(with_unit(Unit::Chars, 2..=2), "Aé \n b", &[" b", "aé", "é "]);
    assert_terms(with_unit(Unit::CharsInWords, 4..=4), "a bcd", &[" a ", " bcd", "bcd "]);

    let folded = |lowercase, accents| Analysis {
        folding: Folding { lowercase, accents },
        ..Analysis::default()
    };
    assert_terms(folded(true, Accents::Keep), "Café ΣΑΣ", &["café", "σας"]);
    assert_terms(folded(false, Accents::Unicode), "Café ΣΑΣ", &["Cafe", "ΣΑΣ"]);
    assert_terms(folded(true, Accents::Ascii), "Café ΣΑΣ ﬁn", &["cafe", "fin"]);

    let mut analysis = with_unit(Unit::default(), 2..=2);
    analysis.stop_words.push([b"the"]);
    assert_terms(analysis, "saw THE dog", &["saw dog"]);
}

#[test]
fn no_match_spans_two_documents() {
    let unit = Unit::Matches(r"^\w+|\w+\W\w+$".into(), Flags::default());
    // A document that contains the separator makes each one be scanned alone.
    for last in ["ee", "ee\x01"] {
        let analysis = Analysis { unit: unit.clone(), ..Analysis::default() };
        let counter = count(analysis, Target::Learnt, &["aa  bb", "cc  dd", last]);
        assert_eq!(terms(&counter.learn(ALL).0), ["aa", "cc", "ee"]);
    }
}

#[test]
fn hashed_columns_are_those_of_murmur3() {
    // The hash of "foo" is -156908512.
    for (columns, signed, expected) in [(1 << 20, true, -2), (1000, false, 2)] {
        let counter = count(Analysis::default(), Target::Hashed { columns, signed }, &["foo Foo"]);
        let matrix = counter.into_rows().into_matrix::<i64, i64>();
        assert_eq!(matrix.indices, [156_908_512 % i64::from(columns)]);
        assert_eq!(matrix.data, [expected]);
    }
}

#[test]
fn features_may_be_made_elsewhere() {
    let mut features = Batch::default();
    for feature in ["b", "A a", "b"] {
        features.push([feature.as_bytes()]);
    }
    let mut counter = Counter::default();
    counter.add_features(&features, &[0, 0, 3]).unwrap();
    let (vocabulary, rows, _) = counter.learn(ALL);
    let expected = [Bag::new(), Bag::from([("A a".into(), 1), ("b".into(), 2)])];
    assert_eq!(bags(&vocabulary, rows), expected);
}

#[test]
fn an_error_names_its_document() {
    let mut documents = vec![Text::from("cat dog"); 30_000];
    documents[25_000] = Text::Ucs2(&[0x61, 0xD800]);
    let unit = Unit::Matches(r"\S+".into(), Flags::default());
    let analyzer = Analyzer::new(Analysis { unit, ..Analysis::default() }).unwrap();
    let mut counter = Counter::new(Target::Hashed { columns: 8, signed: false });
    assert_eq!(counter.add_texts(&analyzer, &documents).unwrap_err().item(), Some(25_000));
}

#[test]
fn a_bad_analysis_is_refused() {
    let kind = |analysis| Analyzer::new(analysis).unwrap_err().kind();
    assert_eq!(kind(Analysis { ngrams: 0..=1, ..Analysis::default() }), ErrorKind::Invalid);
    let unit = Unit::Matches("(".into(), Flags::default());
    assert_eq!(kind(Analysis { unit, ..Analysis::default() }), ErrorKind::Rule);
}

#[test]
fn the_failure_of_a_folding_callback_reaches_the_caller() {
    static CLASSES: lexloom_scan::PythonChars = lexloom_scan::PythonChars::new(None);
    static TABLES: CharTables =
        CharTables::new(&CLASSES, |_, _| Err(Error::interrupted().with_source(std::fmt::Error)));
    let analyzer = analyzer_with_tables(Analysis::default(), &TABLES).unwrap();
    let error = Counter::default().add(&analyzer, &["é"]).unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().is::<std::fmt::Error>());
}

#[test]
#[should_panic(expected = "Target::Learnt")]
fn learning_with_another_target_says_what_is_wrong() {
    Counter::new(Target::Hashed { columns: 8, signed: false }).learn(ALL);
}
