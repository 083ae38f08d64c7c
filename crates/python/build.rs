//! Tells the crate which Python it is built for, and links the guard of `src/runtime/shutdown.rs`.

use std::env;

fn main() {
    pyo3_build_config::use_pyo3_cfgs();
    let target = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if target("OS") == "linux" && target("ENV") == "gnu" {
        println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=_Unwind_GetLanguageSpecificData");
    }
}
