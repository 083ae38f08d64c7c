//! Actions, which turn a token's text into a value.

mod numbers;
mod unquote;
mod value;

pub(crate) use unquote::unquote;
pub use value::Value;

use lexloom_core::memory;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

type Closure = dyn Fn(&str) -> Result<Value, String> + Send + Sync;

/// How a rule's tokens get their value.
///
/// A built-in action runs when the value is asked for, and a closure runs during the scan. Two
/// closures are equal if one is a clone of the other.
///
/// ```
/// use lexloom_lexer::{Action, Lexer, Rule, Value};
///
/// let length = Action::new(|text| Ok(Value::Integer(text.len() as i64)));
/// let lexer = Lexer::new([
///     Rule::new("string", r#""[^"]*""#).action(Action::Unquote),
///     Rule::new("stars", r"\*+").action(length),
/// ])?;
/// let tokens = lexer.scan(r#""a\tb"***"#)?;
/// let values = tokens.iter().map(|token| token.value()).collect::<Result<Vec<_>, _>>()?;
/// assert_eq!(values, [Value::Text("a\tb".into()), Value::Integer(3)]);
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub enum Action {
    /// Reads a sign, an optional `0x`, `0o` or `0b`, and digits of any script. It ignores `_`.
    Integer,
    /// Reads a decimal number with an optional exponent.
    Float,
    /// Puts the text in lower case.
    Lower,
    /// Removes the quotes, and decodes doubled quotes and the escapes of JSON and C.
    Unquote,
    /// Calls a closure. [`Action::new`] makes this.
    Closure(Arc<Closure>),
}

impl Action {
    /// An action that calls `closure` during the scan, for each token in order. If the closure
    /// fails, the scan reports its message at the token's place.
    pub fn new(closure: impl Fn(&str) -> Result<Value, String> + Send + Sync + 'static) -> Self {
        Self::Closure(Arc::new(closure))
    }

    /// The name of a built-in action, as rule files write it and [`str::parse`] reads it.
    pub fn name(&self) -> Option<&'static str> {
        match self {
            Self::Integer => Some("integer"),
            Self::Float => Some("float"),
            Self::Lower => Some("lower"),
            Self::Unquote => Some("unquote"),
            Self::Closure(_) => None,
        }
    }

    pub(crate) fn runs_during_scan(&self) -> bool {
        matches!(self, Self::Closure(_))
    }

    /// Converts `text`. The error says why it has no value.
    pub(crate) fn apply(&self, text: &str) -> Result<Value, String> {
        // The value may be a copy of the text that has been grown once, and a token may be huge.
        memory::require(2 * text.len());
        match self {
            Self::Integer => numbers::integer(text).ok_or_else(|| "it is not an integer".into()),
            Self::Float => numbers::float(text).ok_or_else(|| "it is not a number".into()),
            Self::Lower => Ok(Value::Text(text.to_lowercase())),
            Self::Unquote => unquote(text).map(Value::Text),
            Self::Closure(closure) => closure(text),
        }
    }
}

impl FromStr for Action {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "integer" => Ok(Self::Integer),
            "float" => Ok(Self::Float),
            "lower" => Ok(Self::Lower),
            "unquote" => Ok(Self::Unquote),
            _ => Err(format!(
                "no action is named {name:?}; there are integer, float, lower and unquote"
            )),
        }
    }
}

impl PartialEq for Action {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Closure(left), Self::Closure(right)) => Arc::ptr_eq(left, right),
            _ => self.name() == other.name(),
        }
    }
}

impl fmt::Debug for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name().unwrap_or("closure"))
    }
}
