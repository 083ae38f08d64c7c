//! A B+ tree and a hash index over the same entries, and their saved form.
//!
//! Each module uses only those above it in this list:
//!
//! | module | job |
//! |---|---|
//! | `codec` | Encodes and decodes the fields of a block. |
//! | `container` | Reads and writes the header, the blocks and their checksums. |
//! | `blocks` | Holds the blocks of one type, and loads each on first use. |
//! | `leaf`, `branch`, `index` | Are the three types of block. |
//! | `store` | Keeps the tree and the index consistent through every change. |
//! | `persist` | Maps the store to the blocks of a container. |
//! | `tree_cursor`, `entries` | Visit the entries in order. |

mod blocks;
mod branch;
mod codec;
mod container;
mod entries;
mod index;
mod leaf;
mod persist;
mod store;
mod tree_cursor;

#[cfg(not(target_family = "wasm"))]
pub use container::ReadAt;
pub use container::{Container, has_magic};
pub use entries::Entries;
pub use store::{GROUP, IfPresent, Store};
pub use tree_cursor::{TreeCursor, prefix_end};
