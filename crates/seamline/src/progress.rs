//! A progress bar on standard error, shown only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that clears itself when it is dropped.
pub fn bar(activity: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:>10.bold} [{bar:24}] {pos}/{len} {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    ProgressBar::new(length as u64).with_style(style).with_prefix(activity).with_finish(ProgressFinish::AndClear)
}
