//! Takes the columns of the copies that rustc reads back to the user's.

use std::ops::Range;
use std::path::{Path, PathBuf};

use ir::Position;
use rustc_hash::FxHashMap;

use super::files::Text;

/// The edits of each file, by their lines and in order.
pub(super) struct Columns(FxHashMap<PathBuf, FxHashMap<u32, Vec<Shift>>>);

/// The columns of an edit.
struct Shift {
    in_copy: Range<u32>,
    original: Range<u32>,
}

impl Columns {
    /// From the edits in their order: the bytes that were replaced, and by what.
    pub fn new<'a>(edits: impl Iterator<Item = (&'a Text, Range<usize>, &'a str)>) -> Columns {
        let mut files: FxHashMap<PathBuf, FxHashMap<u32, Vec<Shift>>> = FxHashMap::default();
        // One that spans lines is padded, so that what follows it stays in place.
        for (file, replaced, text) in edits.filter(|(_, _, text)| !text.contains('\n')) {
            let Position { path, line, column, .. } = file.position(replaced.start);
            let shifts = files.entry(path).or_default().entry(line).or_default();
            let start = shifts.last().map_or(column, |last| last.in_copy.end + column - last.original.end);
            shifts.push(Shift {
                in_copy: start..start + text.len() as u32,
                original: column..column + replaced.len() as u32,
            });
        }
        Columns(files)
    }

    pub fn original(&self, path: &Path, line: u32, column: u32) -> u32 {
        let shifts = self.0.get(path).and_then(|lines| lines.get(&line));
        match shifts.and_then(|shifts| shifts.iter().rfind(|shift| shift.in_copy.start <= column)) {
            Some(shift) if shift.in_copy.contains(&column) => shift.original.start,
            Some(shift) => shift.original.end + column - shift.in_copy.end,
            None => column,
        }
    }
}
