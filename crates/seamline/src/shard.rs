//! `--shard`: one part of a job, and the record by which `merge` knows its fellows.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use clap::CommandFactory;
use clap::parser::ValueSource;
use front::{FunctionEntry, Project};
use report::{Job, Shard};

use crate::arguments::Arguments;
use crate::findings::shown_path;
use crate::settings::Settings;

/// `--shard K/N`.
#[derive(Clone, Copy)]
pub struct Part {
    index: usize,
    count: usize,
}

pub const MOST_SHARDS: usize = 1_000_000;

/// These change no result, and nor does an option that names a file to write.
const NEUTRAL_OPTIONS: [&str; 6] = ["shard", "format", "jobs", "no_cache", "watch", "deny"];

impl Part {
    pub fn parse(text: &str) -> Result<Part, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((index, count @ ..=MOST_SHARDS)) if (1..=count).contains(&index) => Ok(Part { index, count }),
            _ => Err("write it as K/N, with K from 1 to N and N at most a million, such as 2/4".to_owned()),
        }
    }

    pub fn is_whole(self) -> bool {
        self.count == 1
    }
}

/// The functions that fall to this process, and the report's account of that.
pub fn divide<'a>(
    verb: &str,
    settings: &Settings,
    project: &Project,
    mut chosen: Vec<&'a FunctionEntry>,
) -> (Vec<&'a FunctionEntry>, Job) {
    let mut job = Job::new(verb);
    if let Some(Part { index, count }) = settings.arguments.shard {
        let sources = digest(settings, project, &chosen);
        job.shard = Some(Shard { index, count, functions: chosen.len(), options: options(), sources });
        // They are dealt in turn, since neighbours tend to cost alike.
        chosen = chosen.into_iter().skip(index - 1).step_by(count).collect();
    }
    let reported: HashSet<_> = chosen.iter().map(|function| (&function.file, &function.name)).collect();
    for function in project.functions().iter().filter(|it| verb != "run" && !reported.contains(&(&it.file, &it.name))) {
        job.left_out.entry(shown_path(&function.file)).or_default().insert(function.name.clone());
    }
    (chosen, job)
}

/// Neither the checkout's path, nor its line ends, nor the machine's own headers count.
fn digest(settings: &Settings, project: &Project, chosen: &[&FunctionEntry]) -> String {
    let mut files = project.inputs();
    let is_compilers = |file: &Path| file.ancestors().any(|folder| folder.ends_with("lib/clang"));
    files.retain(|file| !file.starts_with("/usr/include") && !file.starts_with("/usr/lib") && !is_compilers(file));
    files.extend(chosen.iter().map(|function| &*function.file).chain(settings.config.file.as_deref()));
    let contents = files.into_iter().map(|file| {
        let mut bytes = std::fs::read(file).unwrap_or_default();
        bytes.retain(|&byte| byte != b'\r');
        *blake3::hash(&bytes).as_bytes()
    });
    let mut digest = blake3::Hasher::new();
    for content in contents.collect::<BTreeSet<_>>() {
        digest.update(&content);
    }
    for function in chosen {
        digest.update(function.name.as_bytes()).update(b"\n");
    }
    digest.finalize().to_hex()[..32].to_owned()
}

/// Taken from the command line as a whole, so that no option, however new, goes uncompared.
fn options() -> BTreeMap<String, Vec<String>> {
    let command = Arguments::command();
    let Ok(matches) = command.clone().try_get_matches() else { return BTreeMap::new() };
    let Some((verb, matches)) = matches.subcommand() else { return BTreeMap::new() };
    let here = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
    let arguments = command.find_subcommand(verb).into_iter().flat_map(clap::Command::get_arguments);
    let given = arguments.filter_map(|argument| {
        let id = argument.get_id().as_str();
        let is_path = argument.get_value_names().is_some_and(|names| matches!(names[0].as_str(), "FILE" | "PATH"));
        if NEUTRAL_OPTIONS.contains(&id) || is_path && id != "profile" {
            return None;
        }
        matches.value_source(id).filter(|&source| source == ValueSource::CommandLine)?;
        let values = matches.get_raw(id)?.map(|value| value.to_string_lossy());
        let values = values.map(|value| if here == "/" { value.into_owned() } else { value.replace(&here, ".") });
        Some((format!("--{}", argument.get_long().unwrap_or_default()), values.collect()))
    });
    given.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_lies_between_one_and_the_count() {
        assert!(["1/1", "4/4"].into_iter().all(|text| Part::parse(text).is_ok()));
        let refused = ["0/4", "5/4", "1/0", "1", "a/b", "-1/2", "1/2/3", "1/99999999"];
        assert!(refused.into_iter().all(|text| Part::parse(text).is_err()));
    }
}
