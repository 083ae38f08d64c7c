//! The standard traits of a collection.

use lexloom_lexicon::{ErrorKind, Key, KeyType, Lexicon, Result};
use std::collections::BTreeMap;

fn entries(lexicon: &Lexicon) -> Vec<(Vec<u8>, i64)> {
    lexicon.into_iter().map(Result::unwrap).map(|(key, value)| (key.to_vec(), value)).collect()
}

fn numbered(len: i64) -> impl Iterator<Item = (String, i64)> {
    (0..len).map(|number| (format!("key {number}"), number))
}

#[test]
fn owned_and_borrowed_keys_are_collected_with_their_type() {
    let lexicons = [
        (Lexicon::from_iter([("a", 1)]), KeyType::Text),
        (Lexicon::from_iter([("a".to_owned(), 1)]), KeyType::Text),
        (Lexicon::from_iter([(Key::from("a"), 1)]), KeyType::Text),
        (Lexicon::from_iter([(b"a", 1)]), KeyType::Bytes),
        (Lexicon::from_iter([(b"a".to_vec(), 1)]), KeyType::Bytes),
    ];
    for (lexicon, key_type) in lexicons {
        assert_eq!(entries(&lexicon), [(b"a".to_vec(), 1)]);
        assert_eq!(lexicon.key_type(), Some(key_type));
    }
}

#[test]
fn a_repeated_key_keeps_its_last_value() {
    let mut lexicon = Lexicon::from_iter([("a", 1), ("b", 2), ("a", 3)]);
    lexicon.extend([("b", 4)]);
    assert_eq!(entries(&lexicon), [(b"a".to_vec(), 3), (b"b".to_vec(), 4)]);
}

#[test]
fn try_extend_names_the_entry_that_is_refused() {
    let mut lexicon = Lexicon::default();
    let keys = [Key::from("a"), Key::from(b"b"), Key::from("c")];
    let error = lexicon.try_extend(keys.into_iter().zip(0..)).unwrap_err();
    assert_eq!((error.kind(), error.item()), (ErrorKind::Mixed, Some(1)));
    assert_eq!(entries(&lexicon), [(b"a".to_vec(), 0)]);
}

#[test]
#[should_panic(expected = "holds str keys, not bytes")]
fn extend_panics_at_a_key_of_the_other_type() {
    Lexicon::from_iter([("a", 1)]).extend([(b"b", 2)]);
}

#[test]
fn the_owning_iterator_yields_each_entry_once() {
    for len in [0, 1, 63, 64, 65, 128, 5000] {
        let model: BTreeMap<_, _> = numbered(len).map(|(key, n)| (key.into_bytes(), n)).collect();
        let found: Result<Vec<_>> = Lexicon::from_iter(numbered(len)).into_iter().collect();
        assert_eq!(found.unwrap(), Vec::from_iter(model));
    }
}

#[test]
fn both_iterators_end_after_a_damaged_block() {
    let mut bytes = Lexicon::from_iter(numbered(5000)).to_bytes().unwrap();
    let damaged = bytes.windows(8).position(|window| window == b"key 3333").unwrap();
    bytes[damaged] ^= 1;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("damaged.dict");
    std::fs::write(&path, bytes).unwrap();

    let lexicon = Lexicon::open(&path).unwrap();
    let borrowed: Vec<bool> = lexicon.iter().map(|entry| entry.is_ok()).collect();
    let owned: Vec<bool> = lexicon.into_iter().map(|entry| entry.is_ok()).collect();
    assert!(borrowed.len() > 1000);
    assert_eq!(borrowed.iter().position(|is_ok| !is_ok), Some(borrowed.len() - 1));
    assert_eq!(owned, borrowed);
}

#[test]
fn a_clone_changes_on_its_own() {
    let original = Lexicon::from_iter(numbered(1000));
    let mut clone = original.clone();
    clone.remove("key 7").unwrap();
    assert_eq!((original.get("key 7").unwrap(), clone.get("key 7").unwrap()), (Some(7), None));
    assert_eq!(format!("{clone:?}"), "Lexicon { len: 999, key_type: Some(Text), .. }");
}
