//! What the user sees on standard error while documents are read.

use crate::output::print_warning;
use indicatif::{ProgressBar, ProgressStyle};
use lexloom::corpus::{Progress, Rejected};
use std::io::IsTerminal;
use std::sync::OnceLock;

/// Shows a progress bar once the reading starts, and a warning at the end if records were bad.
#[derive(Default)]
pub struct Reporter(OnceLock<ProgressBar>);

impl Progress for Reporter {
    fn wants_bytes(&self) -> bool {
        std::io::stderr().is_terminal()
    }

    fn start(&self, total_bytes: u64) {
        let template = "{wide_bar} {bytes}/{total_bytes} {bytes_per_sec}";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        self.0.get_or_init(|| ProgressBar::new(total_bytes).with_style(style));
    }

    fn advance(&self, bytes: u64) {
        if let Some(bar) = self.0.get() {
            bar.inc(bytes);
        }
    }

    fn finish(&self) {
        if let Some(bar) = self.0.get() {
            bar.finish_and_clear();
        }
    }

    fn rejected(&self, rejected: &Rejected) {
        let Some(first) = &rejected.first else { return };
        let verb = if rejected.emptied > 0 { "emptied" } else { "skipped" };
        let records = match rejected.count {
            1 => "1 bad record".into(),
            count => format!("{count} bad records, of which this is the first"),
        };
        print_warning(format_args!("{verb} {records}: {first}"));
    }
}
