//! No part reads past its text, which here ends where memory that cannot be read begins.
#![cfg(unix)]

use lexloom::{
    Analysis, Analyzer, Classes, Counter, Format, Lexer, Lexicon, Machine, Parser, Target,
    Tokenizer,
};

const ROOM: usize = 1 << 20;
const GUARD: usize = 1 << 16;

/// Memory before a guard. It is never given back.
fn guarded() -> &'static mut [u8] {
    let (open, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANON);
    // SAFETY: the mapping is new and ours alone, and the slice stops before its guard.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), ROOM + GUARD, open, flags, -1, 0);
        assert_ne!(start, libc::MAP_FAILED);
        assert_eq!(libc::mprotect(start.byte_add(ROOM), GUARD, libc::PROT_NONE), 0);
        std::slice::from_raw_parts_mut(start.cast(), ROOM)
    }
}

#[test]
fn texts_at_the_end_of_a_page_give_the_same() -> lexloom::Result<()> {
    let (lexer, analyzer) = (Lexer::preset("words")?, Analyzer::new(Analysis::default())?);
    let table = [vec![(0, 0), (1, 1)], vec![(0, 3), (1, 0)]];
    let machine = Machine::new(&table, &Classes::Chars(vec![(r"\w".into(), 1)]), None)?;
    let parser = Parser::new("start: /\\S+/*\n%ignore \" \"")?;
    let vocab = b"[UNK]\ncat\n##s\n".to_vec();
    let tokenizer = Tokenizer::new(vocab, Format::Vocab { lowercase: true }, Default::default())?;
    let mut lexicon = Lexicon::new();
    lexicon.insert("cats", 1)?;
    let results = |text: &str| -> lexloom::Result<_> {
        let mut counter = Counter::new(Target::Learnt);
        counter.add(&analyzer, &[text])?;
        Ok((
            [lexer.scan(text)?.ends().to_vec(), machine.scan(text)?.ends().to_vec()],
            parser.parse(text)?.root().children().len(),
            tokenizer.encode_ids(text, false)?,
            (lexicon.find_all(text, true)?, lexicon.get(text)?),
            counter.into_rows().into_matrix::<i32, i64>(),
        ))
    };
    let memory = guarded();
    for phrase in ["two cats ", "Naïve 東京 😀 cats "] {
        let whole = phrase.repeat(20_000);
        // The longest comes first, so that the rest meet the tables that it has paid for.
        for len in
            [whole.len()].into_iter().chain(0..200).filter(|&len| whole.is_char_boundary(len))
        {
            memory[ROOM - len..].copy_from_slice(&whole.as_bytes()[..len]);
            assert!(
                results(str::from_utf8(&memory[ROOM - len..]).unwrap())? == results(&whole[..len])?
            );
        }
    }
    Ok(())
}
