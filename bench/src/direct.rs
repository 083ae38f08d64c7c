//! Runs the libraries that `direct.py` has built, and our tables, on the same ready tokens.

use crate::timing::{Rival, agreeing, race_for};
use lexloom::parser::{ProductionId, StateId, TerminalId, Token};
use lexloom::unstable::parser::{Frame, Internals, Listener, Stop, TokenSource};
use std::ffi::CString;
use std::path::Path;

/// Gives a hash of the parse of some terminals, which end with a zero.
type Parse = unsafe extern "C" fn(*const u16, usize) -> u64;

fn load(path: &Path) -> Parse {
    let name = CString::new(path.to_str().unwrap()).unwrap();
    // SAFETY: `direct.py` built the library, and gave it this function.
    unsafe {
        let library = libc::dlopen(name.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "cannot load {}", path.display());
        std::mem::transmute::<*mut libc::c_void, Parse>(libc::dlsym(library, c"hash".as_ptr()))
    }
}

struct Ready<'a>(std::slice::Iter<'a, u16>);

impl TokenSource<StateId> for Ready<'_> {
    type Error = Stop;

    #[inline(always)]
    fn next(&mut self, _: StateId) -> Result<Token, Stop> {
        Ok(Token {
            terminal: TerminalId(self.0.next().map_or(0, |&id| id.into())),
            start: 0,
            end: 0,
        })
    }
}

struct Hashes(Vec<u64>);

impl Listener for Hashes {
    type Mark = ();
    type Error = Stop;

    fn mark(&self, _: Token) {}

    #[inline(always)]
    fn shift(&mut self, token: Token, _: bool) -> Result<(), Stop> {
        self.0.push(token.terminal.0.into());
        Ok(())
    }

    #[inline(always)]
    fn reduce(
        &mut self,
        production: ProductionId,
        (): (),
        parts: &[Frame<()>],
    ) -> Result<(), Stop> {
        let values = self.0.drain(self.0.len() - parts.len()..);
        let value = values
            .fold(production.0.into(), |sum: u64, value| sum.wrapping_mul(3).wrapping_add(value));
        self.0.push(value);
        Ok(())
    }
}

/// Prints the nanoseconds a token of the direct code, of Bison's parser and of our tables.
pub fn run(folder: &Path) {
    let bytes = std::fs::read(folder.join("tokens")).unwrap();
    let tokens: Vec<u16> =
        bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect();
    let parser = lexloom::Parser::from_file(folder.join("grammar.y")).unwrap();
    let tokens = &tokens;
    let compiled = |name| -> Rival<u64> {
        let parse = load(&folder.join(format!("lib{name}.so")));
        // SAFETY: the tokens are terminals of the grammar, and the last is a zero.
        (name, Box::new(move || unsafe { parse(tokens.as_ptr(), tokens.len()) }))
    };
    let tables = || {
        let mut hashes = Hashes(Vec::new());
        let mut machine = Internals(&parser).machine(&[StateId(0)]).unwrap();
        machine.run(Ready(tokens.iter()), &mut hashes).unwrap();
        hashes.0[0]
    };
    let rivals = vec![compiled("direct"), compiled("bison"), ("tables", Box::new(tables))];
    for (_, seconds) in race_for(15, agreeing(rivals)) {
        println!("{}", seconds * 1e9 / tokens.len() as f64);
    }
}

/// Makes a grammar's parser, for the caller to time this process.
pub fn build(path: &Path) {
    std::hint::black_box(lexloom::Parser::from_file(path).unwrap());
}
