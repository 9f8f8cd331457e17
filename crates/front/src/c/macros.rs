//! What only the preprocessor knows of a unit: its macros, and which branches of its conditionals are compiled.
//!
//! This takes a run of clang, so it is asked for only when nothing else can tell.

use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::Tools;
use super::files::Text;
use super::outline::Region;
use super::remap::Replacement;
use super::unit::Unit;

/// Each macro's replacement, in the form of `contract::Binding::Macro`. None if clang failed.
pub(super) struct Macros(pub Option<FxHashMap<String, String>>);

impl Unit {
    /// As it is defined at the end of the unit.
    pub fn macro_named(&self, name: &str, tools: &Tools) -> Option<&str> {
        self.all_macros(tools)?.get(name).map(String::as_str)
    }

    /// Whether a region of one of the unit's files is compiled.
    pub fn compiles(&self, file: &Text, region: Option<Region>, tools: &Tools) -> bool {
        let Some(Region(branch)) = region else { return true };
        let lines = &file.outline().branches[branch].lines;
        self.functions_in(file).any(|function| lines.contains(&function.line))
            || self.all_macros(tools).is_none_or(|macros| macros.contains_key(&witness(file, branch)))
    }

    fn all_macros(&self, tools: &Tools) -> Option<&FxHashMap<String, String>> {
        let read = || {
            let listing = tools.cache.get(self.key_for("macros")).or_else(|| self.list_macros(tools))?;
            Some(String::from_utf8_lossy(&listing).lines().filter_map(parse_definition).collect())
        };
        self.macros.get_or_init(|| Macros(read())).0.as_ref()
    }

    fn list_macros(&self, tools: &Tools) -> Option<Vec<u8>> {
        let start = SystemTime::now();
        let copies: Vec<_> = self
            .files
            .iter()
            .filter(|file| !file.outline().branches.is_empty())
            .map(|file| with_witnesses(file))
            .collect();
        let flags = ["-E", "-dM"].into_iter().chain(super::flags::sanitizers(&self.job.flags));
        let output = self.run_on_copies(&copies, flags, tools)?;
        if output.succeeded && self.files.iter().all(|file| file.unchanged_since(start)) {
            tools.cache.put(self.key_for("macros"), &output.stdout);
        }
        output.succeeded.then_some(output.stdout)
    }
}

/// A copy in which each doubtful branch defines a macro of its own.
fn with_witnesses(file: &Text) -> Replacement {
    let (mut copy, mut copied) = (Vec::new(), 0);
    for (number, branch) in file.outline().branches.iter().enumerate() {
        copy.extend(&file.bytes[copied..branch.offset]);
        copy.extend(format!("#define {}\n", witness(file, number)).bytes());
        copied = branch.offset;
    }
    Replacement { original: file.path.clone(), bytes: [&copy, &file.bytes[copied..]].concat() }
}

fn witness(file: &Text, branch: usize) -> String {
    format!("__seamline_branch_{:x}_{branch}", file.digest.and_path(&file.path).0)
}

fn parse_definition(line: &str) -> Option<(String, String)> {
    let definition = line.strip_prefix("#define ")?;
    let (name, rest) = definition.split_at(definition.find([' ', '(']).unwrap_or(definition.len()));
    Some((name.to_owned(), if rest.starts_with('(') { format!("#{rest}") } else { rest.trim().to_owned() }))
}
