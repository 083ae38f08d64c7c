//! Rewrites each rule until it holds only symbols, choices and sequences: its literals become
//! terminals, its templates are instantiated, and its repeats become rules.

use super::budget::Budget;
use super::definitions::{Definition, Definitions, Loader};
use super::ebnf::{NestedRule, Repeats};
use super::expr::{Expr, Kind, Leaf, Mention};
use super::literals;
use super::names::Name;
use super::terminals::Terminals;
use crate::Rule;
use crate::source::Sources;
use hashbrown::HashSet;
use lexloom_core::Result;
use std::collections::VecDeque;

/// An instance is named after its arguments. A template that instantiates itself without end
/// makes ever longer names, so this limit stops it.
const MAX_INSTANCE_NAME: usize = 2000;

pub fn instantiate(
    loader: &mut Loader,
    definitions: &Definitions,
    terminals: &mut Terminals,
) -> Result<Vec<NestedRule>> {
    let mut pending = VecDeque::new();
    for definition in definitions.values() {
        if !definition.head.is_terminal && definition.head.parameters.is_empty() {
            pending.push_back(nested_rule(loader, definition, definition.head.name));
        }
    }
    let mut done = Vec::new();
    let mut instances = HashSet::new();
    let mut repeats = Repeats::default();
    let mut budget = Budget::new();
    while let Some(mut rule) = pending.pop_front() {
        name_literals(loader, terminals, &mut rule)?;
        rule.body.rewrite_by_level(|node| {
            let Kind::Template(template) = node.kind else { return Ok(()) };
            let name = instance_name(loader, template, node)?;
            if instances.insert(name) {
                let Some(definition) = definitions.get(&template) else {
                    return Err(loader.error(node.span, template, "is not a template"));
                };
                let instance = instance(loader, definition, name, node)?;
                budget
                    .spend(instance.body.size() + loader.names[name].len())
                    .map_err(|error| loader.sources.error(node.span, error.message()))?;
                pending.push_back(instance);
            }
            *node = Expr::leaf(Leaf::Rule(name), node.span);
            Ok(())
        })?;
        repeats.expand(loader, &mut rule, &mut budget)?;
        done.push(rule);
    }
    done.append(&mut repeats.rules);
    Ok(done)
}

/// Replaces each string, pattern and range in a rule with a terminal.
fn name_literals(
    loader: &mut Loader,
    terminals: &mut Terminals,
    rule: &mut NestedRule,
) -> Result<()> {
    let keeps_tokens = rule.rule.keeps_tokens;
    rule.body.rewrite_by_level(|node| {
        if matches!(node.kind, Kind::Literal | Kind::Range) {
            let spelling = literals::spelling(&loader.sources, node)?;
            let mention = Mention(loader.is_dropped.len());
            loader.is_dropped.push(!spelling.is_regex && !keeps_tokens);
            let name = terminals.for_literal(&mut loader.names, spelling, node.span);
            *node = Expr::leaf(Leaf::Terminal(name, mention), node.span);
        }
        Ok(())
    })
}

fn nested_rule(loader: &Loader, definition: &Definition, name: Name) -> NestedRule {
    let Definition { head, body, template, is_named_in_text } = definition;
    let rule = Rule {
        name: loader.names[name].into(),
        is_inlined: loader.names[name].starts_with('_'),
        collapses: head.collapses,
        keeps_tokens: head.keeps_tokens,
        template: template.map(|template| loader.names[template].into()),
        is_generated: false,
        is_named_in_text: *is_named_in_text,
        precedence: None,
        written: Some(head.span),
    };
    let body = loader.bodies[body.expect("only terminals can lack a body")].clone();
    NestedRule { name, rule, priority: head.priority, body }
}

/// The name of an instance, such as `list{item,COMMA}`.
fn instance_name(loader: &mut Loader, template: Name, usage: &Expr) -> Result<Name> {
    let arguments = usage.children.iter().filter_map(Expr::referenced_name);
    let arguments: Vec<&str> = arguments.map(|name| &loader.names[name]).collect();
    let name = format!("{}{{{}}}", &loader.names[template], arguments.join(","));
    if name.len() > MAX_INSTANCE_NAME {
        return Err(loader.error(usage.span, template, "is filled in with ever longer arguments"));
    }
    Ok(loader.names.intern(&name))
}

/// A copy of `template` in which the arguments of `usage` replace the parameters.
fn instance(
    loader: &Loader,
    template: &Definition,
    name: Name,
    usage: &Expr,
) -> Result<NestedRule> {
    loader.check_arguments(usage, template)?;
    let parameters = &template.head.parameters;
    let mut instance = nested_rule(loader, template, name);
    instance.body.rewrite(&mut |node| {
        if let Some(name) = node.referenced_name()
            && let Some(position) = parameters.iter().position(|&parameter| parameter == name)
        {
            let argument = &usage.children[position];
            node.kind = match (node.kind, argument.referenced_name()) {
                // The parameter is itself used as a template, and keeps its own arguments.
                (Kind::Template(_), Some(name)) => Kind::Template(name),
                _ => argument.kind,
            };
        }
        Ok(())
    })?;
    Ok(instance)
}
