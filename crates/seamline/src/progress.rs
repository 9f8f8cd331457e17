//! A progress bar on standard error, shown only on a terminal.

use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

static IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// For the command line: the library prints nothing.
pub fn show() {
    IS_SHOWN.store(true, Ordering::Relaxed);
}

/// A bar that clears itself when it is dropped.
pub fn bar(activity: &'static str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:>10.bold} [{bar:24}] {pos}/{len} {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("=> ");
    let target =
        if IS_SHOWN.load(Ordering::Relaxed) { ProgressDrawTarget::stderr() } else { ProgressDrawTarget::hidden() };
    ProgressBar::with_draw_target(Some(length as u64), target)
        .with_style(style)
        .with_prefix(activity)
        .with_finish(ProgressFinish::AndClear)
}
