//! The file of findings that a team has accepted for now.

mod matching;

use std::path::{Path, PathBuf};

use ir::Diagnostic;
use report::{Comparison, Level, Report, Stale, is_label};
use serde::{Deserialize, Serialize};

use crate::files::{check_destination, folder_of, relative_path, write_atomically};
use crate::findings::shown_path;
use crate::stored::{self, Stored};
use matching::Matched;

const VERSION: u32 = 1;
const BASELINE: Stored = Stored { what: "a baseline", key: "version", version: VERSION, writer: "--write-baseline" };

pub struct Baseline {
    path: PathBuf,
    /// The file's folder, with links resolved. The entries' paths start from it.
    folder: PathBuf,
    entries: Vec<Entry>,
    /// The baseline that a new one begins with.
    start: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: u32,
    findings: Vec<Entry>,
}

/// One finding, with nothing that depends on a witness or a line's number.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    file: String,
    function: String,
    kind: String,
    /// The statements of the finding's line, sorted.
    code: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    offset: Option<usize>,
    level: Level,
    /// The one that found it.
    verb: String,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline, Diagnostic> {
        let text = front::read_text(path).map_err(|error| error.help("--write-baseline makes one"))?;
        Baseline::at(path, stored::parse::<File>(&BASELINE, path, &text)?.findings)
    }

    /// A file that exists must be a baseline. A new one begins with the entries of `start`.
    pub fn open_for_writing(path: &Path, start_path: Option<&Path>) -> Result<Baseline, Diagnostic> {
        check_destination(path, &[])?;
        let start = start_path.filter(|&start| start != path).map(Baseline::read).transpose()?;
        let mut baseline = match path.metadata() {
            Ok(old) if !old.is_file() => return Baseline::at(path, Vec::new()),
            Ok(old) if old.len() > 0 => Baseline::read(path)
                .map_err(|error| error.help("it was left as it is; mend or delete it, or name another file"))?,
            _ => Baseline::at(path, Vec::new())?,
        };
        tempfile::tempfile_in(&baseline.folder)
            .map_err(|error| Diagnostic::new(format!("cannot write {}: {}", path.display(), error.kind())))?;
        if let Some(start) = start.filter(|_| baseline.entries.is_empty()) {
            let moved = |entry: &Entry| Entry { file: baseline.stored(&start.shown(&entry.file)), ..entry.clone() };
            baseline.entries = start.entries.iter().map(moved).collect();
        }
        Ok(Baseline { start: start_path.map(Path::to_owned), ..baseline })
    }

    fn at(path: &Path, entries: Vec<Entry>) -> Result<Baseline, Diagnostic> {
        let folder = folder_of(path).canonicalize();
        let folder = folder.map_err(|error| Diagnostic::new(format!("cannot read {}: {error}", path.display())))?;
        Ok(Baseline { path: path.to_owned(), folder, entries, start: None })
    }

    /// Moves the findings that have an entry to `known`, and names the stale entries.
    pub fn compare(&self, report: &mut Report) {
        let matched = self.match_with(report);
        report.baseline = Some(self.comparison(&matched, false));
        for (function, is_known) in report.functions.iter_mut().zip(matched.is_known) {
            let mut is_known = is_known.into_iter();
            (function.known, function.findings) =
                function.findings.drain(..).partition(|_| is_known.next() == Some(true));
        }
    }

    /// Records every finding, which makes it known. Of the other entries, only the stale ones go.
    pub fn rewrite(&self, report: &mut Report) -> Result<(), Diagnostic> {
        // Another run may have written it meanwhile. The file itself is replaced, so the lock is on its folder.
        let _lock = std::fs::File::open(&self.folder).inspect(|folder| _ = folder.lock());
        let latest = Baseline::open_for_writing(&self.path, self.start.as_deref())?;
        let matched = latest.match_with(report);
        let mut entries: Vec<&Entry> = matched.current.iter().chain(matched.unexamined.iter().copied()).collect();
        entries.sort();
        let lines: Vec<String> = entries.iter().map(|entry| format!("\n  {}", serde_json::json!(entry))).collect();
        write_atomically(&self.path, &format!("{{\"version\": {VERSION}, \"findings\": [{}\n]}}\n", lines.join(",")))?;
        report.baseline = Some(self.comparison(&matched, true));
        report.functions.iter_mut().for_each(|function| function.known = std::mem::take(&mut function.findings));
        Ok(())
    }

    fn comparison(&self, matched: &Matched, written: bool) -> Comparison {
        let stale = matched.stale.iter().map(|&(entry, reason)| {
            let Entry { file, function, kind, code, level, .. } = entry.clone();
            Stale { file: self.shown(&file), function, kind, level, code, reason }
        });
        let mut stale: Vec<Stale> = stale.collect();
        stale.sort();
        Comparison { file: shown_path(&self.path), written, stale }
    }

    /// A report's path as an entry has it.
    fn stored(&self, file: &str) -> String {
        match std::path::absolute(file) {
            Ok(path) if !is_label(file) => relative_path(&self.folder, &path).to_string_lossy().into_owned(),
            _ => file.to_owned(),
        }
    }

    /// An entry's path as a report has it.
    fn shown(&self, file: &str) -> String {
        if is_label(file) {
            return file.to_owned();
        }
        let mut path = self.folder.clone();
        Path::new(file).iter().for_each(|part| if part == ".." { _ = path.pop() } else { path.push(part) });
        shown_path(&path)
    }
}
