//! Converts between a [`Spec`] and its form in Python, which is dictionaries of named fields.
//!
//! The constructors of `lexloom.Lexer` write that form, and pickles store it. It has two parts:
//!
//! - The *source* has `rules`, `definitions` and `alternation`. In its place there may be a rule
//!   file, as a tuple of a name and contents.
//! - The *settings* have the rest. They override the source where they are not `None`.

use super::fields::field;
use crate::convert::errors::{RuleError, raised, value_error};
use crate::lexicon::Lexicon;
use crate::runtime::interpreter::{CHARS, flags};
use lexloom::lexer::{Action, Alternation, Builder, Definition, Flags, ModeSwitch, Rule, Spec};
use lexloom::unstable::lexer::{
    builder_with_chars, on_error_name, on_error_named, policy_name, policy_named,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyString};

/// For each rule, its action if that is a Python callable. It is empty if no rule has one.
pub type Callables = Vec<Option<Py<PyAny>>>;

/// Compiles a lexer from its source and its settings.
pub fn compile(
    source: &Bound<PyAny>,
    settings: &Bound<PyDict>,
) -> PyResult<(lexloom::Lexer, Callables)> {
    let mut callables = Callables::new();
    let builder = if let Ok(fields) = source.cast::<PyDict>() {
        builder_with_chars(read_spec(fields, &mut callables)?, &CHARS)
    } else {
        let (name, text): (Bound<PyString>, PyBackedBytes) = source.extract()?;
        Builder::from_rule_text(&name.to_string_lossy(), &text)
    };
    let mut builder = apply_settings(builder.map_err(raised)?, settings)?;

    callables.resize_with(builder.spec().rules.len(), || None);
    for (name, action) in field::<Vec<(String, Bound<PyAny>)>>(settings, "actions")? {
        builder = builder.action(&name, read_action(&name, &action)?).map_err(raised)?;
        for (rule, callable) in builder.spec().rules.iter().zip(&mut callables) {
            if rule.name == name {
                *callable = as_callable(&action);
            }
        }
    }
    if callables.iter().all(Option::is_none) {
        callables.clear();
    }
    Ok((builder.build().map_err(raised)?, callables))
}

fn apply_settings(mut builder: Builder, settings: &Bound<PyDict>) -> PyResult<Builder> {
    if let Some(name) = field::<Option<String>>(settings, "policy")? {
        builder = builder.policy(policy_named(&name).map_err(value_error)?);
    }
    if let Some(name) = field::<Option<String>>(settings, "on_error")? {
        builder = builder.on_error(on_error_named(&name).map_err(value_error)?);
    }
    if let Some(names) = field::<Option<Vec<String>>>(settings, "skip")? {
        builder = builder.skip(names).map_err(raised)?;
    }
    if field(settings, "allow_ambiguous_patterns")? {
        builder = builder.allow_ambiguous_patterns();
    }
    let lexicon: Bound<Lexicon> = field(settings, "keywords")?;
    let keywords = lexicon.try_borrow()?.shared.keywords.clone();
    Ok(builder.keywords(keywords).whole_words(field(settings, "whole_words")?))
}

fn read_spec(fields: &Bound<PyDict>, callables: &mut Callables) -> PyResult<Spec> {
    let mut spec = match field::<Option<Bound<PyDict>>>(fields, "alternation")? {
        Some(fields) => {
            let mut alternation = Alternation::new(field::<String>(&fields, "pattern")?);
            alternation.flags = read_flags(&fields)?;
            Spec::from_alternation(alternation)
        }
        None => Spec::default(),
    };
    for fields in field::<Vec<Bound<PyDict>>>(fields, "definitions")? {
        let name: String = field(&fields, "name")?;
        let mut definition = Definition::new(name, field::<String>(&fields, "pattern")?);
        definition.flags = read_flags(&fields)?;
        spec.definitions.push(definition);
    }
    for fields in field::<Vec<Bound<PyDict>>>(fields, "rules")? {
        let mut rule = read_rule(&fields)?;
        let action: Option<Bound<PyAny>> = field(&fields, "action")?;
        if let Some(action) = &action {
            rule.action = Some(read_action(&rule.name, action)?);
        }
        callables.push(action.as_ref().and_then(as_callable));
        spec.rules.push(rule);
    }
    Ok(spec)
}

/// Reads all fields of a rule but its action.
fn read_rule(fields: &Bound<PyDict>) -> PyResult<Rule> {
    let mut rule = Rule::new(field::<String>(fields, "name")?, field::<String>(fields, "pattern")?);
    rule.flags = read_flags(fields)?;
    rule.kind = field(fields, "kind")?;
    rule.modes = field(fields, "modes")?;
    rule.skip = field(fields, "skip")?;
    if let Some(mode) = field(fields, "push")? {
        rule.switches.push(ModeSwitch::Push(mode));
    }
    if let Some(mode) = field(fields, "goto")? {
        rule.switches.push(ModeSwitch::Goto(mode));
    }
    if field(fields, "pop")? {
        rule.switches.push(ModeSwitch::Pop);
    }
    Ok(rule)
}

fn read_flags(fields: &Bound<PyDict>) -> PyResult<Flags> {
    Ok(flags(&field::<String>(fields, "flags")?))
}

/// Reads an action, which is the name of a built-in one or else a callable.
fn read_action(rule: &str, action: &Bound<PyAny>) -> PyResult<Action> {
    if let Ok(name) = action.cast::<PyString>() {
        let refuse = |reason| RuleError::new_err(format!("rule {rule:?}: {reason}"));
        return name.to_str()?.parse::<Action>().map_err(refuse);
    }
    if !action.is_callable() {
        return Err(PyTypeError::new_err(format!(
            "rule {rule:?}: an action is a name or a callable"
        )));
    }
    // This closure only marks the rule as one that acts during a scan. The callable stays outside
    // it, where Python's collector can see it, and the binding's scans call that instead.
    Ok(Action::new(|_| Err("its action is Python's".into())))
}

fn as_callable(action: &Bound<PyAny>) -> Option<Py<PyAny>> {
    action.is_callable().then(|| action.clone().unbind())
}

/// Writes the source and the settings of `spec` in one dictionary. It leaves out the keywords,
/// because only the Python class knows the object that holds them.
pub fn describe<'py>(
    py: Python<'py>,
    spec: &Spec,
    callables: &Callables,
) -> PyResult<Bound<'py, PyDict>> {
    let mut rules = Vec::new();
    for (index, rule) in spec.rules.iter().enumerate() {
        rules.push(describe_rule(py, rule, callables.get(index).and_then(Option::as_ref))?);
    }
    let mut definitions = Vec::new();
    for definition in &spec.definitions {
        let fields = describe_pattern(py, &definition.pattern, definition.flags)?;
        fields.set_item("name", &definition.name)?;
        definitions.push(fields);
    }
    let alternation = match &spec.alternation {
        Some(alternation) => Some(describe_pattern(py, &alternation.pattern, alternation.flags)?),
        None => None,
    };
    let fields = PyDict::new(py);
    fields.set_item("rules", rules)?;
    fields.set_item("definitions", definitions)?;
    fields.set_item("alternation", alternation)?;
    fields.set_item("policy", policy_name(spec.policy))?;
    fields.set_item("on_error", on_error_name(spec.on_error))?;
    fields.set_item("whole_words", spec.whole_words)?;
    Ok(fields)
}

fn describe_rule<'py>(
    py: Python<'py>,
    rule: &Rule,
    callable: Option<&Py<PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    // A rule that has been compiled has at most one.
    let switch = rule.switches.first();
    let push = if let Some(ModeSwitch::Push(mode)) = switch { Some(mode) } else { None };
    let goto = if let Some(ModeSwitch::Goto(mode)) = switch { Some(mode) } else { None };

    let fields = describe_pattern(py, &rule.pattern, rule.flags)?;
    fields.set_item("name", &rule.name)?;
    fields.set_item("kind", rule.kind)?;
    fields.set_item("modes", &rule.modes)?;
    fields.set_item("push", push)?;
    fields.set_item("goto", goto)?;
    fields.set_item("pop", switch == Some(&ModeSwitch::Pop))?;
    fields.set_item("skip", rule.skip)?;
    match callable {
        Some(callable) => fields.set_item("action", callable)?,
        None => fields.set_item("action", rule.action.as_ref().and_then(Action::name))?,
    }
    Ok(fields)
}

fn describe_pattern<'py>(
    py: Python<'py>,
    pattern: &str,
    flags: Flags,
) -> PyResult<Bound<'py, PyDict>> {
    // Neither Python's constructors nor rule files can set any other flag.
    let known = [
        ('i', flags.ignore_case),
        ('m', flags.multi_line),
        ('s', flags.dot_all),
        ('x', flags.verbose),
        ('a', flags.ascii),
    ];
    let letters: String =
        known.iter().filter(|(_, is_set)| *is_set).map(|(letter, _)| letter).collect();
    let fields = PyDict::new(py);
    fields.set_item("pattern", pattern)?;
    fields.set_item("flags", letters)?;
    Ok(fields)
}
