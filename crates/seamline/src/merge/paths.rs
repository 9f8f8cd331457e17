//! Gives the files of shards the same names, whichever checkout and working directory each ran in.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use report::{Report, is_label};
use serde_json::Value;

/// The names are those of a shard whose files are found from here, and relative if possible.
pub(super) fn aligned(shards: Vec<Report>) -> Vec<Report> {
    let names: Vec<BTreeSet<PathBuf>> = shards.iter().map(files).collect();
    let unfitness = |files: &&BTreeSet<PathBuf>| {
        (!files.iter().all(|file| file.exists()), files.iter().any(|file| file.is_absolute()))
    };
    let Some(wanted) = names.iter().min_by_key(unfitness) else { return shards };
    let align = |(shard, own): (Report, &BTreeSet<PathBuf>)| {
        let Some(roots) = Roots::between(own, wanted).filter(|_| own != wanted) else { return shard };
        let mut value = serde_json::json!(shard);
        roots.rename_within(&mut value);
        let mut shard = serde_json::from_value(value).unwrap_or(shard);
        shard.job.left_out =
            shard.job.left_out.into_iter().map(|(file, names)| (roots.renamed(&file), names)).collect();
        shard
    };
    shards.into_iter().zip(&names).map(align).collect()
}

/// Every shard names each file that has functions.
fn files(shard: &Report) -> BTreeSet<PathBuf> {
    shard.functions.iter().map(|function| &function.file).chain(shard.job.left_out.keys()).map(PathBuf::from).collect()
}

/// Two names of one folder.
struct Roots {
    from: PathBuf,
    to: PathBuf,
}

impl Roots {
    /// None if no change of the paths' beginning turns the one set into the other.
    fn between(own: &BTreeSet<PathBuf>, wanted: &BTreeSet<PathBuf>) -> Option<Roots> {
        let (mut from, mut to) = (own.first()?.clone(), wanted.first()?.clone());
        while from.file_name().is_some() && from.file_name() == to.file_name() {
            from.pop();
            to.pop();
        }
        let roots = Roots { from, to };
        own.iter().all(|file| roots.moved(file).is_some_and(|file| wanted.contains(&file))).then_some(roots)
    }

    fn moved(&self, file: &Path) -> Option<PathBuf> {
        Some(self.to.join(file.strip_prefix(&self.from).ok()?))
    }

    /// A label, such as `--spec`, stays.
    fn renamed(&self, file: &str) -> String {
        let moved = self.moved(Path::new(file)).filter(|_| !file.is_empty() && !is_label(file));
        moved.map_or(file.to_owned(), |path| path.to_string_lossy().into_owned())
    }

    fn rename_within(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.rename_within(item)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    match (&**key, field) {
                        ("file", Value::String(file)) => *file = self.renamed(file),
                        // The keys in these are the user's.
                        ("input" | "neighbor" | "earlier" | "result" | "outputs" | "held" | "value", _) => {}
                        (_, field) => self.rename_within(field),
                    }
                }
            }
            _ => {}
        }
    }
}
