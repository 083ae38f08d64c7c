//! From rules, files and specs to a lexer.

use lexloom_lexer::{
    Action, Alternation, Builder, Definition, ErrorKind, Lexer, ModeSwitch, OnError, Policy,
    Result, Rule, Spec,
};
use std::io;

fn refusal(lexer: Result<Lexer>) -> String {
    let error = lexer.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Rule);
    error.message().to_owned()
}

#[test]
fn a_rule_file_fills_the_spec() {
    let text = "%policy first\n%on_error skip\n%define digit /[0-9]/\n\
        number /{digit}+/ kind=4 action=integer\n[main, inner]\nplus 'a+'i skip push=inner";
    let lexer = Builder::from_rule_text("rules.lex", text).unwrap().build().unwrap();
    let spec = lexer.spec();

    let number = Rule::new("number", "{digit}+").kind(4).action(Action::Integer);
    let mut plus = Rule::new("plus", r"a\+").mode("main").mode("inner").skip().push("inner");
    plus.flags.ignore_case = true;
    assert_eq!(spec.rules, [number, plus]);
    assert_eq!(spec.definitions, [Definition::new("digit", "[0-9]")]);
    assert_eq!((spec.policy, spec.on_error), (Policy::First, OnError::Skip));
}

#[test]
fn a_lexers_spec_compiles_to_the_same_automaton() {
    let alternation = Builder::from_alternation(r"(?P<word>[a-z]+)|(\d(\.\d)?)|( )").unwrap();
    let mut lexers = vec![alternation.skip(["3"]).unwrap().build().unwrap()];
    lexers.extend(["words", "json", "c", "xml"].map(|name| Lexer::preset(name).unwrap()));
    for lexer in lexers {
        let again = Lexer::from_spec(lexer.spec().clone()).unwrap();
        assert_eq!(again.spec().rules, lexer.spec().rules);
        assert_eq!(again.to_dot(1000).unwrap(), lexer.to_dot(1000).unwrap());
    }
}

#[test]
fn a_builders_settings_reach_the_spec() {
    let builder = Builder::preset("json").unwrap().whole_words(false).skip(["comma"]).unwrap();
    let lexer = builder.action("string", None).unwrap().build().unwrap();
    let spec = lexer.spec();
    let skipped: Vec<_> =
        spec.rules.iter().filter(|rule| rule.skip).map(|rule| &rule.name).collect();
    assert_eq!(skipped, ["comma"]);
    assert_eq!(spec.rules[0].action, None);
    assert!(!spec.whole_words);
}

#[test]
fn mistakes_in_a_spec_are_named() {
    let with_definitions = |definitions: &[(&str, &str)]| {
        let mut spec = Spec::new([("a", "a")]);
        spec.definitions
            .extend(definitions.iter().map(|&(name, body)| Definition::new(name, body)));
        refusal(Lexer::from_spec(spec))
    };
    assert!(with_definitions(&[("d", "a"), ("d", "b")]).contains("defined twice"));
    assert!(with_definitions(&[("d", "(")]).starts_with("definition \"d\": "));
    assert!(with_definitions(&[("d", "{e}"), ("e", "a")]).contains("{e}"));
    assert!(with_definitions(&[("a b", "a")]).contains("letters, digits and _"));

    let mut rule = Rule::new("a", "a").pop();
    rule.switches.push(ModeSwitch::Goto("main".into()));
    assert!(refusal(Lexer::new([rule])).contains("only one of"));
    assert!(refusal(Lexer::new([Rule::new("a", "a").kind(-1)])).contains("negative"));
    assert!(refusal(Lexer::from_spec(Spec::default())).contains("no rule in the mode"));
}

#[test]
fn the_rules_of_an_alternation_must_fit_its_groups() {
    let with_rules = |rules: &[Rule]| {
        let mut spec = Spec::from_alternation(Alternation::new("(a)|(b)"));
        spec.rules = rules.to_vec();
        Lexer::from_spec(spec)
    };
    let first = || Rule::new("first", "").kind(9);
    let lexer = with_rules(&[first(), Rule::new("second", "").skip()]).unwrap();
    assert_eq!(lexer.scan("aba").unwrap().kinds(), [9, 9]);

    for rules in [
        vec![first()],
        vec![first(), Rule::new("second", "b")],
        vec![first(), Rule::new("second", "").mode("inner")],
    ] {
        assert!(refusal(with_rules(&rules)).contains("each of its 2 groups"));
    }
}

#[test]
fn ambiguous_patterns_need_permission() {
    let builder = Lexer::builder([("word", r"\<\w+\>")]).unwrap();
    assert!(refusal(builder.clone().build()).contains("differently"));
    let lexer = builder.allow_ambiguous_patterns().build().unwrap();
    assert_eq!(Lexer::from_spec(lexer.spec().clone()).unwrap().scan("ab").unwrap().ends(), [2]);
}

#[test]
fn a_rule_in_a_file_sees_only_the_definitions_above_it() {
    let error = Builder::from_rule_text("rules.lex", "\na /x{d}/\n%define d /y/").unwrap_err();
    assert_eq!(error.file(), Some("rules.lex"));
    assert_eq!(error.place().map(|place| (place.line, place.column)), Some((2, 5)));
}

#[test]
fn a_missing_file_keeps_its_name_and_its_cause() {
    let error = Lexer::from_file("no/such.lex").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::NotFound));
    assert_eq!(error.file(), Some("no/such.lex"));
    assert!(std::error::Error::source(&error).is_some_and(|source| source.is::<io::Error>()));
}
