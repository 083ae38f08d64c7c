//! Statements → the definitions in force, with all imports, overrides and extensions made.

use super::expr::{Aside, Expr, Kind, Leaf, Name, Names};
use super::syntax::{Head, ImportStatement, Statement, Verb, statements};
use super::{Import, Importer};
use crate::{Source, Span};
use crate::{Sources, grammar_error};
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use indexmap::IndexMap;
use lexloom_core::stack::recurse;
use lexloom_core::{Error, Result};
use std::iter::repeat;
use std::path::PathBuf;

const MAX_IMPORT_DEPTH: usize = 50;
const MAX_IMPORTS: usize = 2000;
/// Of all sources together.
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Default)]
pub struct Definition {
    pub head: Head,
    /// An index into [`Loader::bodies`], unless it is only declared.
    pub body: Option<usize>,
    /// A template's name in its own grammar.
    pub template: Option<Name>,
    pub is_named_in_text: bool,
}

pub type Definitions = IndexMap<Name, Definition, DefaultHashBuilder>;

/// How the names of an imported grammar are spelt in the one that imports it.
struct Renaming {
    prefix: String,
    /// The new name of each that is asked for, and whether it stands in a list.
    asked: HashMap<Name, (Name, bool)>,
}

pub struct Loader<'a> {
    importer: &'a mut dyn Importer,
    keeps_all_tokens: bool,
    /// For each import under way, the outermost first.
    renamings: Vec<Renaming>,
    /// For each body, the alternatives that `%extend` has put at its end for now.
    extensions: HashMap<usize, usize>,
    /// Each name that is imported from a grammar which lacks it, and the complaint if it is used.
    missing: HashMap<Name, (Span, String)>,
    pub sources: Vec<Source>,
    pub names: Names,
    pub bodies: Vec<Expr>,
    /// For each mention of a terminal, whether trees drop its token.
    pub drops: Vec<bool>,
    pub ignored: Vec<(Name, Span)>,
}

impl<'a> Loader<'a> {
    pub fn new(importer: &'a mut dyn Importer, keeps_all_tokens: bool) -> Self {
        let (renamings, extensions, missing, sources, names, bodies, drops, ignored) =
            Default::default();
        Self {
            importer,
            keeps_all_tokens,
            renamings,
            extensions,
            missing,
            sources,
            names,
            bodies,
            drops,
            ignored,
        }
    }

    pub fn load_root(&mut self, source: Source) -> Result<Definitions> {
        let definitions = self.load(source)?;
        // The last extension is the first alternative.
        for (&body, &count) in &self.extensions {
            let alternatives = &mut self.bodies[body].children;
            alternatives.rotate_right(count);
            alternatives[..count].reverse();
        }
        definitions.values().try_for_each(|definition| self.check(definition, &definitions))?;
        match self.ignored.iter().find(|(name, _)| !definitions.contains_key(name)) {
            Some(&(name, span)) => Err(self.undefined(span, name)),
            None => Ok(definitions),
        }
    }

    pub fn error(&self, span: Span, name: Name, fault: &str) -> Error {
        self.sources.error(span, format!("{} {fault}", &self.names[name]))
    }

    fn undefined(&self, span: Span, name: Name) -> Error {
        match self.missing.get(&name) {
            Some((import, message)) => self.sources.error(*import, message.clone()),
            None => self.error(span, name, "is not defined"),
        }
    }

    fn load(&mut self, source: Source) -> Result<Definitions> {
        self.sources.push(source);
        if self.sources.iter().map(|source| source.text.len()).sum::<usize>() > MAX_BYTES {
            return Err(grammar_error(format!("a grammar may have {MAX_BYTES} bytes at most")));
        }
        let statements = statements(&self.sources, &mut self.names, &mut self.drops)?;
        let mut imports: IndexMap<&[Name], Vec<&ImportStatement>> = IndexMap::new();
        for statement in &statements {
            if let Statement::Import(import) = statement {
                imports.entry(&import.path[..]).or_default().push(import);
            }
        }
        let mut definitions = Definitions::default();
        for same_path in imports.values() {
            for (name, definition) in self.import(same_path)? {
                if definitions.insert(name, definition).is_some() {
                    return Err(self.error(same_path[0].span, name, "is imported twice"));
                }
            }
        }
        for statement in statements {
            match statement {
                Statement::Definition(verb, head, body) => {
                    self.define(&mut definitions, verb, head, body)?
                }
                Statement::Ignore(body) if self.renamings.is_empty() => {
                    self.ignore(&mut definitions, body)
                }
                _ => {}
            }
        }
        self.link_terminals(&definitions)?;
        Ok(definitions)
    }

    /// The definitions that `statements`, which name one grammar, ask for, and all that those use.
    fn import(&mut self, statements: &[&ImportStatement]) -> Result<Definitions> {
        let &ImportStatement { ref path, is_relative, span, .. } = statements[0];
        if let Some(other) = statements.iter().find(|other| other.is_relative != is_relative) {
            return Err(self
                .sources
                .error(other.span, "this grammar is imported with a dot and without"));
        }
        if self.renamings.len() == MAX_IMPORT_DEPTH || self.sources.len() > MAX_IMPORTS {
            let message = format!(
                "imports may nest {MAX_IMPORT_DEPTH} deep and number {MAX_IMPORTS} at most"
            );
            return Err(self
                .sources
                .error(span, message)
                .with_help("do grammars import each other?"));
        }
        let path: Vec<&str> = path.iter().map(|&name| &self.names[name]).collect();
        let (from, file) = (span.source, PathBuf::from_iter(&path).with_extension("lark"));
        let from_name = &self.sources[from as usize].name;
        let source = self.importer.load(Import { from, from_name, is_relative, path: &file });
        let source = source.map_err(|error| match error.place() {
            Some(_) => error,
            None => self.sources.error(span, error.to_string()).with_kind(error.kind()),
        })?;
        let asked = statements.iter().flat_map(|statement| {
            statement.names.iter().map(|&(name, here)| (name, (here, statement.is_list)))
        });
        self.renamings.push(Renaming { prefix: path.join("__"), asked: asked.collect() });
        let mut definitions = recurse(|| self.load(source))?;
        let mut pending = Vec::new();
        for (statement, &(name, _)) in statements.iter().flat_map(|it| repeat(it).zip(&it.names)) {
            let here = self.renamed(name).0;
            if !definitions.contains_key(&here) {
                let message = format!("{} is not defined in {}", &self.names[name], file.display());
                self.missing.insert(here, (statement.span, message));
            }
            pending.push(here);
        }
        self.renamings.pop();

        let mut used = HashSet::new();
        while let Some(name) = pending.pop() {
            if let Some(Definition { head, body: Some(body), .. }) = definitions.get(&name)
                && !used.contains(&name)
            {
                let mentions = self.bodies[*body].nodes().filter_map(Expr::mention);
                pending.extend(mentions.filter(|name| !head.parameters.contains(name)));
            }
            used.insert(name);
        }
        definitions.retain(|name, _| used.contains(name));
        Ok(definitions)
    }

    /// A name as the root grammar knows it, and whether Lark takes it straight from the root's text.
    fn renamed(&mut self, name: Name) -> (Name, bool) {
        self.renamings.iter().rfold((name, true), |(name, _), Renaming { prefix, asked }| {
            asked.get(&name).copied().unwrap_or_else(|| {
                let long = match self.names[name].strip_prefix('_') {
                    Some(rest) => format!("_{prefix}__{rest}"),
                    None => format!("{prefix}__{}", &self.names[name]),
                };
                (self.names.intern(&long), false)
            })
        })
    }

    fn define(
        &mut self,
        definitions: &mut Definitions,
        verb: Verb,
        mut head: Head,
        mut body: Option<Expr>,
    ) -> Result<()> {
        let template = (!head.parameters.is_empty()).then_some(head.name);
        let (name, is_named_in_text) = self.renamed(head.name);
        head.name = name;
        head.keeps_tokens |= self.keeps_all_tokens;
        head.parameters.iter_mut().for_each(|name| *name = self.renamed(*name).0);
        if let Some(body) = body.as_mut().filter(|_| !self.renamings.is_empty()) {
            body.rewrite(&mut |node| {
                if let Kind::Alias(name)
                | Kind::Template(name)
                | Kind::Leaf(Leaf::Rule(name) | Leaf::Terminal(name, _)) = &mut node.kind
                {
                    *name = self.renamed(*name).0;
                }
                Ok(())
            })?;
        }
        let fault = match (verb, definitions.get(&name)) {
            (Verb::Define, Some(_)) => "is defined twice",
            (Verb::Override | Verb::Extend, None) => "is not defined before this place",
            (Verb::Extend, Some(old)) => match old.body {
                Some(index)
                    if (old.head.is_terminal, &old.head.parameters)
                        == (head.is_terminal, &head.parameters) =>
                {
                    *self.extensions.entry(index).or_default() += usize::from(body.is_some());
                    self.bodies[index].children.extend(body);
                    return Ok(());
                }
                Some(_) => "must be extended with the parameters that it is defined with",
                None => "is only declared, and cannot be extended",
            },
            _ if self.names[name].starts_with("__") => {
                "starts with two underscores, which is reserved"
            }
            (_, old) => {
                let is_named_in_text =
                    template.is_some() || old.map_or(is_named_in_text, |old| old.is_named_in_text);
                let body = body.map(|body| self.store(body));
                definitions.insert(name, Definition { head, body, template, is_named_in_text });
                return Ok(());
            }
        };
        Err(self.error(head.span, name, fault))
    }

    fn store(&mut self, body: Expr) -> usize {
        self.bodies.push(body);
        self.bodies.len() - 1
    }

    fn ignore(&mut self, definitions: &mut Definitions, body: Expr) {
        let Aside(span) = body.span;
        if let [Expr { kind: Kind::Sequence, children, .. }] = &body.children[..]
            && let [Expr { kind: Kind::Leaf(Leaf::Terminal(name, _)), .. }] = children[..]
        {
            return self.ignored.push((name, span));
        }
        let name = self.names.intern(&format!("__IGNORE_{}", self.ignored.len()));
        self.ignored.push((name, span));
        let head = Head { name, is_terminal: true, span, ..Head::default() };
        definitions.insert(
            name,
            Definition { head, body: Some(self.store(body)), ..Definition::default() },
        );
    }

    /// Points each mention of a terminal inside another at its body. So an importing grammar's
    /// `%extend` reaches it, and its `%override` does not.
    fn link_terminals(&mut self, definitions: &Definitions) -> Result<()> {
        let terminals = definitions.values().filter(|definition| definition.head.is_terminal);
        terminals.filter_map(|definition| definition.body).try_for_each(|index| {
            self.bodies[index].rewrite(&mut |node| {
                let Some(name) = node.mention() else { return Ok(()) };
                let fault = match (node.kind, definitions.get(&name)) {
                    (Kind::Leaf(Leaf::Terminal(..)), Some(Definition { head, body, .. })) => {
                        match body {
                            Some(body) if head.is_terminal => {
                                node.kind = Kind::Body(*body);
                                return Ok(());
                            }
                            _ => "has no pattern",
                        }
                    }
                    (Kind::Leaf(Leaf::Terminal(..)), None) => "is not defined",
                    _ => "is a rule, and cannot stand inside a terminal",
                };
                Err(self.sources.error(node.span.0, format!("{} {fault}", &self.names[name])))
            })
        })
    }

    fn check(
        &self,
        Definition { head, body, .. }: &Definition,
        definitions: &Definitions,
    ) -> Result<()> {
        let mut parameters = HashSet::new();
        for &name in &head.parameters {
            if definitions.contains_key(&name) || !parameters.insert(name) {
                return Err(self.error(head.span, name, "is taken, and cannot name a parameter"));
            }
        }
        for node in body.iter().flat_map(|&body| self.bodies[body].nodes()) {
            let Some(name) = node.mention().filter(|name| !parameters.contains(name)) else {
                continue;
            };
            let used = definitions.get(&name).ok_or_else(|| self.undefined(node.span.0, name))?;
            if matches!(node.kind, Kind::Template(_)) {
                self.check_arguments(node, used)?;
            }
        }
        Ok(())
    }

    pub fn check_arguments(
        &self,
        usage: &Expr,
        Definition { head, .. }: &Definition,
    ) -> Result<()> {
        let (wanted, given) = (head.parameters.len(), usage.children.len());
        match wanted == given {
            true => Ok(()),
            false => Err(self.error(
                usage.span.0,
                head.name,
                &format!("takes {wanted} arguments, not {given}"),
            )),
        }
    }
}
