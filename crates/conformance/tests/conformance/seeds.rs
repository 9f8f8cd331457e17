//! `SEAMLINE_SEEDS=500` makes a random test try that many seeds, and `SEAMLINE_SEEDS=41..42` only that one.

use std::ops::Range;

pub fn seeds(default: u64) -> Range<u64> {
    let Ok(text) = std::env::var("SEAMLINE_SEEDS") else { return 0..default };
    let (first, end) = text.split_once("..").unwrap_or(("0", &text));
    let number = |text: &str| text.parse().expect("SEAMLINE_SEEDS is a count, or a range such as 10..20");
    number(first)..number(end)
}
