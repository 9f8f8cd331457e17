//! Finds the variables that keep their initial values, though they are not declared constant.

use memchr::memmem;

use crate::Module;
use crate::module::{Item, ItemKind, Linkage, line_end};

/// How many addresses are followed, each computed from the last.
const MAX_STEPS: usize = 16;

impl Module {
    /// Whether no other module sees a variable, and this one does nothing with its address but read there.
    pub(crate) fn only_reads(&self, variable: &Item) -> bool {
        let name = format!("@{}", variable.symbol);
        // A name that is written with quotes is not found, not even where it is defined. A section such as `.noinit`
        // may be filled from outside.
        let is_plain = uses(&self.text, &name).any(|line| line.starts_with(&name) && !line.contains(", section \""));
        let is_left_alone = |item: &Item| match item.kind {
            ItemKind::Function => only_reads(&self.text[item.body.clone()], &name, MAX_STEPS),
            _ => uses(&self.text[item.header.clone()], &name).next().is_none(),
        };
        variable.linkage == Linkage::Local && is_plain && self.items.iter().all(is_left_alone)
    }
}

fn only_reads(body: &str, address: &str, steps: usize) -> bool {
    uses(body, address).all(|line| {
        let (result, operation) = line.trim_start().split_once(" = ").unwrap_or(("", line.trim_start()));
        match operation.split([' ', '(']).next() {
            _ if result == address => true,
            Some("load") => !operation.contains("ptrtoint"),
            Some("getelementptr" | "bitcast") => {
                steps > 0 && !operation.contains("ptrtoint") && only_reads(body, result, steps - 1)
            }
            _ => operation.starts_with("#dbg_") || operation.contains("@llvm.dbg."),
        }
    })
}

/// The lines that hold a name.
fn uses<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let goes_on = |c: char| c.is_alphanumeric() || "_.$-".contains(c);
    let found =
        memmem::find_iter(text.as_bytes(), name).filter(move |at| !text[at + name.len()..].starts_with(goes_on));
    found.map(|at| &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..line_end(text, at)])
}
