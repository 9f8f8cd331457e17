//! The shell command that shows a finding again.

use emit::shell_word;
use serde_json::Value;

use crate::arguments::Subjects;
use crate::black_box::BlackBoxOptions;

#[derive(Clone)]
pub struct Replay<'a> {
    pub subjects: &'a Subjects,
    pub black_box: Option<&'a BlackBoxOptions>,
    /// Chooses the one function of a project.
    pub pattern: String,
}

impl Replay<'_> {
    pub fn command(&self, input: &Value, neighbor: Option<&Value>, earlier: &[Value]) -> String {
        let earlier = (!earlier.is_empty()).then(|| ("--earlier", Value::from(earlier).to_string()));
        let neighbor = neighbor.map(|neighbor| ("--neighbor", neighbor.to_string()));
        self.command_of("run", earlier.into_iter().chain([("--input", input.to_string())]).chain(neighbor).collect())
    }

    /// A verb on the same function and contract, with these options of its own.
    pub fn command_of(&self, verb: &str, options: Vec<(&str, String)>) -> String {
        let Subjects { paths, config, spec, range, compiler_flags, .. } = self.subjects;
        let mut words = vec!["seamline".to_owned(), verb.to_owned()];
        words.extend(paths.iter().map(|path| path.to_string_lossy().into_owned()));
        let mut option = |name: &str, value: String| words.extend([name.to_owned(), value]);
        config.iter().for_each(|config| option("--config", config.to_string_lossy().into_owned()));
        match self.black_box {
            Some(black_box) => black_box.for_replay().for_each(|(name, value)| option(name, value)),
            None => option("-f", self.pattern.clone()),
        }
        range.iter().for_each(|range| option("--range", range.as_written.clone()));
        spec.iter().for_each(|spec| option("--spec", spec.clone()));
        options.into_iter().for_each(|(name, value)| option(name, value));
        if !compiler_flags.is_empty() {
            words.push("--".to_owned());
            words.extend(compiler_flags.iter().cloned());
        }
        words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_each_word_back() {
        for word in ["", "a b", "it's", "$(x) `y` \\z \"q\"", "*", "~", "-DX=1", "é\n"] {
            assert_eq!(shlex::split(&shell_word(word)).unwrap(), [word]);
        }
    }
}
