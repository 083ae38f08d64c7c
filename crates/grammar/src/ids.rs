//! The types that number a grammar's terminals, rules and productions.

/// Defines a transparent wrapper of `u32` that can index vectors and slices.
#[doc(hidden)]
#[macro_export]
macro_rules! define_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            /// The id with this index, which must fit in 32 bits.
            #[inline(always)]
            pub const fn from_index(index: usize) -> Self {
                debug_assert!(index <= u32::MAX as usize);
                Self(index as u32)
            }

            /// Its index.
            #[inline(always)]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// The first `count` ids, in order.
            #[inline]
            pub fn first(
                count: usize,
            ) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
                (0..count).map(Self::from_index)
            }
        }

        impl From<$name> for usize {
            #[inline(always)]
            fn from(id: $name) -> usize {
                id.index()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.0, f)
            }
        }

        $crate::define_id!(@index $name, [T]);
        $crate::define_id!(@index $name, Vec<T>);
    };
    (@index $name:ident, $container:ty) => {
        impl<T> std::ops::Index<$name> for $container {
            type Output = T;

            #[inline(always)]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for $container {
            #[inline(always)]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}

define_id! {
    /// An index into [`Grammar::terminals`](crate::Grammar::terminals).
    ///
    /// ```
    /// use lexloom_grammar::{Grammar, TerminalId};
    ///
    /// assert_eq!(Grammar::default().terminals[TerminalId(0)].name, "$END");
    /// ```
    TerminalId
}

define_id! {
    /// An index into [`Grammar::rules`](crate::Grammar::rules), which identifies a nonterminal.
    ///
    /// ```
    /// let mut grammar = lexloom_grammar::Grammar::default();
    /// let sum = grammar.add_rule("sum");
    /// assert_eq!(grammar.rules[sum].name, "sum");
    /// ```
    RuleId
}

define_id! {
    /// An index into [`Grammar::productions`](crate::Grammar::productions).
    ///
    /// ```
    /// use lexloom_grammar::{Grammar, ProductionId};
    ///
    /// let mut grammar = Grammar::default();
    /// let empty = grammar.add_rule("empty");
    /// grammar.add_production(empty, &[]);
    /// assert_eq!(grammar.productions[ProductionId(0)].rule, empty);
    /// ```
    ProductionId
}
