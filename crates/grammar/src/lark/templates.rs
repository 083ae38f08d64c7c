//! Definitions → rules of symbols, choices and sequences: literals named, templates filled in, and
//! repeats turned into rules.

use super::definitions::{Definition, Definitions, Loader};
use super::ebnf::Repeats;
use super::expr::{Aside, Expr, Kind, Leaf, Name, Room};
use super::literals;
use super::terminals::Terminals;
use crate::Rule;
use crate::Sources;
use hashbrown::HashSet;
use lexloom_core::Result;

/// An instance is named after its arguments, so the names of endless instances grow without end.
const MAX_INSTANCE_NAME: usize = 2000;

pub struct Nested {
    pub name: Name,
    pub rule: Rule,
    pub priority: Option<i64>,
    pub body: Expr,
}

pub fn instantiate(
    loader: &mut Loader,
    definitions: &Definitions,
    terminals: &mut Terminals,
) -> Result<Vec<Nested>> {
    let is_plain = |rule: &&Definition| !rule.head.is_terminal && rule.head.parameters.is_empty();
    let plain = definitions.values().filter(is_plain);
    let mut pending: std::collections::VecDeque<_> =
        plain.map(|definition| nested(loader, definition, definition.head.name)).collect();
    let (mut done, mut instances) = (Vec::new(), HashSet::new());
    let (mut repeats, mut room) = (Repeats::default(), Room::new());
    while let Some(mut rule) = pending.pop_front() {
        let keeps_tokens = rule.rule.keeps_tokens;
        rule.body.rewrite_by_level(|node| {
            if matches!(node.kind, Kind::Literal | Kind::Range) {
                let spelling = literals::spelling(&loader.sources, node)?;
                loader.drops.push(!spelling.is_regex && !keeps_tokens);
                let name = terminals.of_literal(&mut loader.names, spelling, node.span.0);
                *node =
                    Expr::leaf(Leaf::Terminal(name, Aside(loader.drops.len() - 1)), node.span.0);
            }
            Ok(())
        })?;
        rule.body.rewrite_by_level(|node| {
            let Kind::Template(template) = node.kind else { return Ok(()) };
            let name = instance_name(loader, template, node)?;
            if instances.insert(name) {
                let unknown = || loader.error(node.span.0, template, "is not a template");
                let instance =
                    instance(loader, definitions.get(&template).ok_or_else(unknown)?, name, node)?;
                let taken = room.take(instance.body.size() + loader.names[name].len());
                taken.map_err(|error| loader.sources.error(node.span.0, error.message()))?;
                pending.push_back(instance);
            }
            *node = Expr::leaf(Leaf::Rule(name), node.span.0);
            Ok(())
        })?;
        repeats.expand(loader, &mut rule, &mut room)?;
        done.push(rule);
    }
    done.append(&mut repeats.rules);
    Ok(done)
}

fn nested(loader: &Loader, definition: &Definition, name: Name) -> Nested {
    let Definition { head, body, template, is_named_in_text } = definition;
    let rule = Rule {
        precedence: None,
        name: loader.names[name].into(),
        is_inlined: loader.names[name].starts_with('_'),
        collapses: head.collapses,
        keeps_tokens: head.keeps_tokens,
        template: template.map(|template| loader.names[template].into()),
        is_generated: false,
        is_named_in_text: *is_named_in_text,
        written: Some(head.span),
    };
    Nested {
        name,
        rule,
        priority: head.priority,
        body: loader.bodies[body.expect("only terminals are declared")].clone(),
    }
}

fn instance_name(loader: &mut Loader, template: Name, usage: &Expr) -> Result<Name> {
    let arguments = usage.children.iter().filter_map(Expr::mention);
    let arguments: Vec<&str> = arguments.map(|name| &loader.names[name]).collect();
    let name = format!("{}{{{}}}", &loader.names[template], arguments.join(","));
    match name.len() > MAX_INSTANCE_NAME {
        true => {
            Err(loader.error(usage.span.0, template, "is filled in with ever longer arguments"))
        }
        false => Ok(loader.names.intern(&name)),
    }
}

fn instance(loader: &Loader, template: &Definition, name: Name, usage: &Expr) -> Result<Nested> {
    loader.check_arguments(usage, template)?;
    let mut instance = nested(loader, template, name);
    instance.body.rewrite(&mut |node| {
        let mut pairs = template.head.parameters.iter().zip(&usage.children);
        if let Some((_, argument)) = pairs.find(|pair| Some(*pair.0) == node.mention()) {
            node.kind = match (node.kind, argument.mention()) {
                (Kind::Template(_), Some(name)) => Kind::Template(name),
                _ => argument.kind,
            };
        }
        Ok(())
    })?;
    Ok(instance)
}
