//! The option that names the encoding of input files.

use lexloom::corpus::Encoding;
use serde::Serialize;

#[derive(clap::Args, Clone, Copy, Default, Serialize)]
pub struct EncodingOption {
    /// The encoding of text without a byte-order mark, such as cp1252 or utf-16le [default: utf-8]
    #[arg(long, value_name = "NAME")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Encoding>,
}
