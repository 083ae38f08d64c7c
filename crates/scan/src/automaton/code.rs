//! The one-byte *codes* that a [`Table`](super::Table) yields. Each says what happens at the position
//! just before the symbol that was read.

/// No token ends here.
pub const NONE: u8 = 0;
/// Unmatched text ends here, and becomes an error token.
pub const GAP: u8 = 1;
/// This code and those above it, up to [`SKIP`], say that a token with a certain tag ends here.
pub const FIRST_TAG: u8 = 2;
/// A token that is skipped ends here.
pub const SKIP: u8 = 254;
/// The table cannot tell what happens here, so the exact matcher must decide.
pub const UNVERIFIED: u8 = 255;

/// The number of codes that stand for tags.
pub const TAG_COUNT: usize = (SKIP - FIRST_TAG) as usize;

/// In a table that backs up, a byte holds two codes of four bits each. The low half is for this
/// position, and the high half for the position before. The low bits of [`SKIP`] and [`UNVERIFIED`]
/// are 14 and 15, so such a table has room for only twelve tags.
pub const LOW_HALF: u8 = 0x0F;
