//! The values of tokens.

use std::any::Any;
use std::sync::Arc;

/// What an [`Action`](crate::Action) makes of a token.
///
/// ```
/// use lexloom_lexer::{Lexer, Value};
///
/// let lexer = Lexer::preset("json")?;
/// let tokens = lexer.scan("2.5 18446744073709551616")?;
/// assert_eq!(tokens.get(0).unwrap().value()?, Value::Float(2.5));
/// assert!(matches!(tokens.get(1).unwrap().value()?, Value::BigInteger { radix: 10, .. }));
/// # Ok::<(), lexloom_lexer::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// An integer that fits in 64 bits.
    Integer(i64),
    /// An integer that does not fit in 64 bits.
    BigInteger {
        /// ASCII digits, after a `-` if the number is negative.
        digits: String,
        /// 2, 8, 10 or 16.
        radix: u32,
    },
    /// A floating-point number.
    Float(f64),
    /// Text. This is also the value of a token whose rule has no action.
    Text(String),
    /// Anything else that a closure makes. It equals only its own clones.
    Other(Arc<dyn Any + Send + Sync>),
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => left == right,
            (
                Self::BigInteger { digits, radix },
                Self::BigInteger { digits: other_digits, radix: other_radix },
            ) => digits == other_digits && radix == other_radix,
            (Self::Float(left), Self::Float(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => left == right,
            (Self::Other(left), Self::Other(right)) => Arc::ptr_eq(left, right),
            _ => false,
        }
    }
}
