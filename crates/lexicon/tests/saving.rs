//! Saving over the file that a lexicon is still reading from, which Windows makes hard.

use lexloom_lexicon::Lexicon;

#[test]
fn a_lexicon_is_saved_over_its_open_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.dict");
    let mut lexicon = Lexicon::new();
    for number in 0..20_000 {
        lexicon.insert(format!("key {number}").as_str(), number).unwrap();
    }
    lexicon.save(&path).unwrap();

    // After a removal, saving leaves most of the old index unread.
    let mut opened = Lexicon::open(&path).unwrap();
    opened.remove("key 7").unwrap();
    opened.save(&path).unwrap();

    for lexicon in [&opened, &Lexicon::open(&path).unwrap()] {
        for number in 0..20_000 {
            let expected = (number != 7).then_some(number);
            assert_eq!(lexicon.get(format!("key {number}").as_str()).unwrap(), expected);
        }
    }
}
