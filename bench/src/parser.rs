//! Parsing to a tree, against flex with Bison and logos with LALRPOP.

use crate::parser_peers::{self as peers, Peer};
use crate::timing::{Rival, race, row};
use lexloom::{Parser, Step};
use std::hint::black_box;
use std::path::Path;

/// The names of the peers' kinds, from 1 on.
const JSON_NAMES: &str = "STRING NUMBER string number true false null object pair array";
const SCRIPT_NAMES: &str = "NAME NUMBER STRING start let assign if if_else while return block or and \
    less equal add subtract multiply divide negate not call";

pub fn run(corpora: &Path, only: &[&str]) {
    let json = Parser::new(include_str!("../grammars/json.lark")).unwrap();
    let script = Parser::new(include_str!("../grammars/script.lark")).unwrap();
    let models = std::fs::read_to_string(corpora.join("json.txt")).unwrap();
    let tree = json.parse(&models).unwrap();
    let pieces = |sizes: std::ops::Range<usize>, count: usize| {
        let nodes = tree.root().walk().filter_map(|step| match step {
            Step::Enter(node) if node.name() == "object" && sizes.contains(&node.span().len()) => {
                Some(node.text().to_owned())
            }
            _ => None,
        });
        nodes.step_by(7).take(count).collect::<Vec<_>>()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let mut programs =
        |size, count| (0..count).map(|_| program(&mut random, size)).collect::<Vec<_>>();
    let cases = [
        ("json, whole", &json, JSON_NAMES, peers::JSON, vec![models.clone()]),
        ("json, 20 KB", &json, JSON_NAMES, peers::JSON, pieces(10_000..30_000, 200)),
        ("json, 300 bytes", &json, JSON_NAMES, peers::JSON, pieces(200..400, 5000)),
        ("script, 20 MB", &script, SCRIPT_NAMES, peers::SCRIPT, programs(20_000_000, 1)),
        ("script, 20 KB", &script, SCRIPT_NAMES, peers::SCRIPT, programs(20_000, 200)),
        ("script, 300 bytes", &script, SCRIPT_NAMES, peers::SCRIPT, programs(200, 5000)),
    ];
    for (name, parser, names, peers, texts) in cases {
        if only.is_empty() || only.iter().any(|part| name.contains(part)) {
            compare(name, parser, &Vec::from_iter(names.split(' ')), peers, &texts);
        }
    }
}

fn compare(work: &str, parser: &Parser, names: &[&str], peers: [Peer; 3], texts: &[String]) {
    let ours = || texts.iter().for_each(|text| drop(black_box(parser.parse(text).unwrap())));
    let mut rivals: Vec<Rival> = vec![("Lexloom", Box::new(ours))];
    for (name, parse) in peers {
        let mut padded: Vec<_> =
            texts.iter().map(|text| [text.as_bytes(), &[0, 0]].concat()).collect();
        for (text, padded) in texts.iter().zip(&mut padded) {
            assert!(
                is_same(&parser.parse(text).unwrap(), &parse(padded), names),
                "{name} disagrees"
            );
        }
        rivals.push((
            name,
            Box::new(move || padded.iter_mut().for_each(|text| drop(black_box(parse(text))))),
        ));
    }
    let bytes = texts.iter().map(String::len).sum::<usize>() as f64;
    row(&format!("{work}, Rust, MB/s"), &race(rivals), 2.0, |seconds| {
        format!("{:.0}", bytes / seconds / 1e6)
    });
}

/// Whether the names, the children and the tokens' places are the same.
fn is_same(ours: &lexloom::Tree, theirs: &peers::Tree, names: &[&str]) -> bool {
    let mut pending = vec![(ours.root(), theirs.cells[theirs.cells.len() - 1])];
    std::iter::from_fn(|| {
        let (node, cell) = pending.pop()?;
        let children = theirs.children(cell);
        pending.extend(node.children().zip(children.iter().copied()));
        let is_in_place =
            !node.is_token() || node.span() == (cell.start as usize..cell.end as usize);
        Some(
            is_in_place
                && (node.name(), node.children().len())
                    == (names[usize::from(cell.kind) - 1], children.len()),
        )
    })
    .all(|is_same| is_same)
}

/// Random statements, up to at least this size.
fn program(random: &mut fastrand::Rng, size: usize) -> String {
    let mut text = String::new();
    while text.len() < size {
        text += &statement(random, 0);
    }
    text
}

fn statement(random: &mut fastrand::Rng, depth: usize) -> String {
    let (indent, value) = ("    ".repeat(depth), expression(random, 3));
    let block = |random: &mut fastrand::Rng| {
        let body: String = (0..random.usize(1..4)).map(|_| statement(random, depth + 1)).collect();
        format!("{{\n{body}{indent}}}")
    };
    let statement = match random.usize(if depth < 3 { 0..12 } else { 3..12 }) {
        0 => format!("if {value} {}", block(random)),
        1 => format!("if {value} {} else {}", block(random), block(random)),
        2 => format!("while {value} {}", block(random)),
        3 => format!("return {value};"),
        4..8 => format!("let {} = {value};", name(random)),
        _ => format!("{} = {value};", name(random)),
    };
    format!("{indent}{statement}\n")
}

fn expression(random: &mut fastrand::Rng, depth: usize) -> String {
    let inner = |random: &mut fastrand::Rng| expression(random, depth - 1);
    match random.usize(if depth > 0 { 0..16 } else { 8..16 }) {
        0..4 => {
            let sign = ["+", "+", "-", "*", "*", "/", "&&", "||"][random.usize(..8)];
            format!("{} {sign} {}", inner(random), inner(random))
        }
        4 => format!("({} {} {})", inner(random), ["<", "=="][random.usize(..2)], inner(random)),
        5 => format!("{}{}", ["-", "!"][random.usize(..2)], inner(random)),
        6 | 7 => {
            let arguments: Vec<_> = (0..random.usize(..4)).map(|_| inner(random)).collect();
            format!("{}({})", name(random), arguments.join(", "))
        }
        8 => format!("\"{} {}\"", name(random), name(random)),
        9 | 10 => (random.u32(..) >> random.u32(16..32)).to_string(),
        _ => name(random).into(),
    }
}

fn name(random: &mut fastrand::Rng) -> &'static str {
    const NAMES: [&str; 12] = [
        "i",
        "n",
        "x1",
        "len",
        "index",
        "total",
        "width",
        "result",
        "letter",
        "is_empty",
        "next_item",
        "returned_value",
    ];
    NAMES[random.usize(..NAMES.len())]
}
