//! Applies imports, overrides and extensions, which leaves one definition for each name.

use super::expr::{BodyId, Expr, Kind, Leaf};
use super::names::{Name, Names};
use super::syntax::{Effect, Head, ImportStatement, Statement, statements};
use super::{Import, Importer};
use crate::source::{Sources, grammar_error};
use crate::{Source, Span};
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use indexmap::IndexMap;
use lexloom_core::stack::recurse;
use lexloom_core::{Error, Result};
use std::path::PathBuf;

const MAX_IMPORT_DEPTH: usize = 50;
const MAX_IMPORTS: usize = 2000;
/// The limit on the size of all sources together.
const MAX_BYTES: usize = 16 << 20;

#[derive(Clone, Default)]
pub struct Definition {
    pub head: Head,
    /// A terminal from `%declare` has no body.
    pub body: Option<BodyId>,
    /// If it is a template, its name in the grammar that defines it.
    pub template: Option<Name>,
    /// See [`Rule::is_named_in_text`](crate::Rule::is_named_in_text).
    pub is_named_in_text: bool,
}

pub type Definitions = IndexMap<Name, Definition, DefaultHashBuilder>;

/// How the names of an imported grammar are renamed in the grammar that imports it.
struct Renaming {
    /// The names that the `%import` statements ask for.
    requested: HashMap<Name, Renamed>,
    /// All other names get this prefix, so that they clash with nothing.
    prefix: String,
}

#[derive(Clone, Copy)]
struct Renamed {
    name: Name,
    /// See [`Rule::is_named_in_text`](crate::Rule::is_named_in_text).
    is_named_in_text: bool,
}

/// Loads a grammar with all its imports. It owns what the later passes share.
pub struct Loader<'a> {
    importer: &'a mut dyn Importer,
    keeps_all_tokens: bool,
    /// One renaming for each import that is in progress, the outermost first.
    renamings: Vec<Renaming>,
    /// For each body, the number of alternatives that `%extend` has appended to it.
    extensions: HashMap<BodyId, usize>,
    /// The names that were imported from a grammar which lacks them. As in Lark, that is an error
    /// only if the name is used, so each has its place and message ready.
    missing: HashMap<Name, (Span, String)>,
    pub sources: Vec<Source>,
    pub names: Names,
    pub bodies: Vec<Expr>,
    /// For each mention of a terminal, whether trees drop its token.
    pub is_dropped: Vec<bool>,
    /// The terminals of `%ignore`, each with the place of its statement.
    pub ignored: Vec<(Name, Span)>,
}

impl<'a> Loader<'a> {
    pub fn new(importer: &'a mut dyn Importer, keeps_all_tokens: bool) -> Self {
        Self {
            importer,
            keeps_all_tokens,
            renamings: Vec::new(),
            extensions: HashMap::new(),
            missing: HashMap::new(),
            sources: Vec::new(),
            names: Names::default(),
            bodies: Vec::new(),
            is_dropped: Vec::new(),
            ignored: Vec::new(),
        }
    }

    pub fn load_root(&mut self, source: Source) -> Result<Definitions> {
        let definitions = self.load(source)?;
        // Lark inserts each extension at the front. They were appended, which takes linear time.
        for (&body, &count) in &self.extensions {
            let alternatives = &mut self.bodies[body].children;
            alternatives.rotate_right(count);
            alternatives[..count].reverse();
        }
        for definition in definitions.values() {
            self.check(definition, &definitions)?;
        }
        for &(name, span) in &self.ignored {
            if !definitions.contains_key(&name) {
                return Err(self.undefined(span, name));
            }
        }
        Ok(definitions)
    }

    /// An error whose message is `name` followed by `predicate`.
    pub fn error(&self, span: Span, name: Name, predicate: &str) -> Error {
        self.sources.error(span, format!("{} {predicate}", &self.names[name]))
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
        let statements = statements(&self.sources, &mut self.names, &mut self.is_dropped)?;

        // Imports come first wherever they stand, and each grammar is loaded once.
        let mut imports_by_path: IndexMap<&[Name], Vec<&ImportStatement>> = IndexMap::new();
        for statement in &statements {
            if let Statement::Import(import) = statement {
                imports_by_path.entry(&import.path[..]).or_default().push(import);
            }
        }
        let mut definitions = Definitions::default();
        for imports in imports_by_path.values() {
            for (name, definition) in self.import(imports)? {
                if definitions.insert(name, definition).is_some() {
                    return Err(self.error(imports[0].span, name, "is imported twice"));
                }
            }
        }

        let is_root = self.renamings.is_empty();
        for statement in statements {
            match statement {
                Statement::Definition { effect, head, body } => {
                    self.define(&mut definitions, effect, head, body)?;
                }
                Statement::Ignore(body) if is_root => self.ignore(&mut definitions, body),
                Statement::Ignore(_) | Statement::Import(_) => {}
            }
        }
        self.link_terminals(&definitions)?;
        Ok(definitions)
    }

    /// Loads the one grammar that all `statements` name. It returns the definitions that they ask
    /// for, together with those that these depend on.
    fn import(&mut self, statements: &[&ImportStatement]) -> Result<Definitions> {
        let first = statements[0];
        if let Some(other) = statements.iter().find(|other| other.is_relative != first.is_relative)
        {
            let message = "this grammar is imported with a dot and without";
            return Err(self.sources.error(other.span, message));
        }
        let path: Vec<&str> = first.path.iter().map(|&name| &self.names[name]).collect();
        let file = PathBuf::from_iter(&path).with_extension("lark");
        let mut renaming = Renaming { requested: HashMap::new(), prefix: path.join("__") };
        for statement in statements {
            for name in &statement.names {
                let renamed = Renamed { name: name.local, is_named_in_text: statement.is_list };
                renaming.requested.insert(name.original, renamed);
            }
        }
        let source = self.fetch(first, &file)?;

        self.renamings.push(renaming);
        let mut definitions = recurse(|| self.load(source))?;
        let mut requested = Vec::new();
        for statement in statements {
            for name in &statement.names {
                let renamed = self.rename(name.original).name;
                if !definitions.contains_key(&renamed) {
                    let original = &self.names[name.original];
                    let message = format!("{original} is not defined in {}", file.display());
                    self.missing.insert(renamed, (statement.span, message));
                }
                requested.push(renamed);
            }
        }
        self.renamings.pop();

        let needed = self.with_dependencies(requested, &definitions);
        definitions.retain(|name, _| needed.contains(name));
        Ok(definitions)
    }

    /// Asks the importer for the text of a grammar.
    fn fetch(&mut self, statement: &ImportStatement, file: &std::path::Path) -> Result<Source> {
        let ImportStatement { is_relative, span, .. } = *statement;
        if self.renamings.len() == MAX_IMPORT_DEPTH || self.sources.len() > MAX_IMPORTS {
            let message = format!(
                "imports may nest {MAX_IMPORT_DEPTH} deep and number {MAX_IMPORTS} at most"
            );
            let error = self.sources.error(span, message);
            return Err(error.with_help("do grammars import each other?"));
        }
        let from_name = &self.sources[span.source as usize].name;
        let import = Import { from: span.source, from_name, is_relative, path: file };
        self.importer.load(import).map_err(|error| match error.place() {
            Some(_) => error,
            // The importer may have put an exception of its own into the source.
            None if error.kind() == lexloom_core::ErrorKind::Interrupted => error,
            None => self.sources.error(span, error.to_string()).with_kind(error.kind()),
        })
    }

    /// The `pending` names, and all that their definitions refer to, directly or not.
    fn with_dependencies(
        &self,
        mut pending: Vec<Name>,
        definitions: &Definitions,
    ) -> HashSet<Name> {
        let mut found = HashSet::new();
        while let Some(name) = pending.pop() {
            if found.insert(name)
                && let Some(Definition { head, body: Some(body), .. }) = definitions.get(&name)
            {
                let references = self.bodies[*body].nodes().filter_map(Expr::referenced_name);
                pending.extend(references.filter(|name| !head.parameters.contains(name)));
            }
        }
        found
    }

    /// Turns a name of the grammar that is being loaded into its name in the root grammar.
    fn rename(&mut self, name: Name) -> Renamed {
        let mut renamed = Renamed { name, is_named_in_text: true };
        for Renaming { requested, prefix } in self.renamings.iter().rev() {
            if let Some(&local) = requested.get(&renamed.name) {
                renamed = local;
                continue;
            }
            // A leading underscore has a meaning, so it stays in front.
            let text = &self.names[renamed.name];
            let prefixed = match text.strip_prefix('_') {
                Some(rest) => format!("_{prefix}__{rest}"),
                None => format!("{prefix}__{text}"),
            };
            renamed = Renamed { name: self.names.intern(&prefixed), is_named_in_text: false };
        }
        renamed
    }

    fn rename_body(&mut self, body: &mut Expr) -> Result<()> {
        body.rewrite(&mut |node| {
            if let Kind::Alias(name)
            | Kind::Template(name)
            | Kind::Leaf(Leaf::Rule(name) | Leaf::Terminal(name, _)) = &mut node.kind
            {
                *name = self.rename(*name).name;
            }
            Ok(())
        })
    }

    fn define(
        &mut self,
        definitions: &mut Definitions,
        effect: Effect,
        mut head: Head,
        mut body: Option<Expr>,
    ) -> Result<()> {
        let template = if head.parameters.is_empty() { None } else { Some(head.name) };
        let Renamed { name, is_named_in_text } = self.rename(head.name);
        head.name = name;
        head.keeps_tokens |= self.keeps_all_tokens;
        for parameter in &mut head.parameters {
            *parameter = self.rename(*parameter).name;
        }
        if let Some(body) = &mut body
            && !self.renamings.is_empty()
        {
            self.rename_body(body)?;
        }

        let old = definitions.get(&name);
        match (effect, old) {
            (Effect::Define, Some(_)) => {
                return Err(self.error(head.span, name, "is defined twice"));
            }
            (Effect::Override | Effect::Extend, None) => {
                return Err(self.error(head.span, name, "is not defined before this place"));
            }
            (Effect::Extend, Some(old)) => return self.extend(old, &head, body),
            (Effect::Define, None) | (Effect::Override, Some(_)) => {}
        }
        if self.names[name].starts_with("__") {
            let predicate = "starts with two underscores, which is reserved";
            return Err(self.error(head.span, name, predicate));
        }
        let is_named_in_text =
            template.is_some() || old.map_or(is_named_in_text, |old| old.is_named_in_text);
        let body = body.map(|body| self.store(body));
        definitions.insert(name, Definition { head, body, template, is_named_in_text });
        Ok(())
    }

    fn extend(&mut self, old: &Definition, head: &Head, extension: Option<Expr>) -> Result<()> {
        let Some(body) = old.body else {
            let predicate = "is only declared, and cannot be extended";
            return Err(self.error(head.span, head.name, predicate));
        };
        if old.head.is_terminal != head.is_terminal || old.head.parameters != head.parameters {
            let predicate = "must be extended with the parameters that it is defined with";
            return Err(self.error(head.span, head.name, predicate));
        }
        if let Some(extension) = extension {
            self.bodies[body].children.push(extension);
            *self.extensions.entry(body).or_default() += 1;
        }
        Ok(())
    }

    fn store(&mut self, body: Expr) -> BodyId {
        self.bodies.push(body);
        BodyId::from_index(self.bodies.len() - 1)
    }

    /// Applies `%ignore`. Any body but the name of a terminal becomes a new terminal.
    fn ignore(&mut self, definitions: &mut Definitions, body: Expr) {
        let span = body.span;
        if let [Expr { kind: Kind::Sequence, children, .. }] = &body.children[..]
            && let [Expr { kind: Kind::Leaf(Leaf::Terminal(name, _)), .. }] = children[..]
        {
            self.ignored.push((name, span));
            return;
        }
        let name = self.names.intern(&format!("__IGNORE_{}", self.ignored.len()));
        self.ignored.push((name, span));
        let head = Head { name, is_terminal: true, span, ..Head::default() };
        let body = Some(self.store(body));
        definitions.insert(name, Definition { head, body, ..Definition::default() });
    }

    /// Replaces each terminal's name inside another terminal with a link to its present body. As
    /// in Lark, a later `%extend` by an importing grammar then affects it, and `%override` does not.
    fn link_terminals(&mut self, definitions: &Definitions) -> Result<()> {
        let terminals = definitions.values().filter(|definition| definition.head.is_terminal);
        for body in terminals.filter_map(|definition| definition.body) {
            self.bodies[body].rewrite(&mut |node| {
                let Some(name) = node.referenced_name() else { return Ok(()) };
                let is_terminal = matches!(node.kind, Kind::Leaf(Leaf::Terminal(..)));
                let predicate = match definitions.get(&name) {
                    _ if !is_terminal => "is a rule, and cannot stand inside a terminal",
                    None => "is not defined",
                    Some(Definition { head, body: Some(target), .. }) if head.is_terminal => {
                        node.kind = Kind::Body(*target);
                        return Ok(());
                    }
                    Some(_) => "has no pattern",
                };
                Err(self.sources.error(node.span, format!("{} {predicate}", &self.names[name])))
            })?;
        }
        Ok(())
    }

    /// Checks a definition's parameters, and that every name in its body is defined.
    fn check(&self, definition: &Definition, definitions: &Definitions) -> Result<()> {
        let mut parameters = HashSet::new();
        for &name in &definition.head.parameters {
            if definitions.contains_key(&name) || !parameters.insert(name) {
                let predicate = "is taken, and cannot name a parameter";
                return Err(self.error(definition.head.span, name, predicate));
            }
        }
        let Some(body) = definition.body else { return Ok(()) };
        for node in self.bodies[body].nodes() {
            if let Some(name) = node.referenced_name()
                && !parameters.contains(&name)
            {
                let target =
                    definitions.get(&name).ok_or_else(|| self.undefined(node.span, name))?;
                if matches!(node.kind, Kind::Template(_)) {
                    self.check_arguments(node, target)?;
                }
            }
        }
        Ok(())
    }

    /// Checks that a use of a template has as many arguments as it has parameters.
    pub fn check_arguments(&self, usage: &Expr, template: &Definition) -> Result<()> {
        let expected = template.head.parameters.len();
        let given = usage.children.len();
        if expected != given {
            let predicate = format!("takes {expected} arguments, not {given}");
            return Err(self.error(usage.span, template.head.name, &predicate));
        }
        Ok(())
    }
}
