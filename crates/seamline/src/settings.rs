//! The command line, laid over `seamline.toml`.

use std::path::PathBuf;

use front::{FunctionEntry, Request, Source};
use ir::Diagnostic;

use crate::arguments::{Limits, Subjects};
use crate::config::{self, Config, Pattern};
use crate::perturbing;
use crate::selection::{Matcher, matching};

pub struct Settings<'a> {
    pub arguments: &'a Subjects,
    pub config: Config,
}

impl Settings<'_> {
    pub fn new(arguments: &Subjects) -> Result<Settings<'_>, Diagnostic> {
        let file = arguments.config.clone().or_else(|| config::find(&arguments.paths));
        if file.is_none() && arguments.paths.is_empty() {
            let help = format!(
                "name a file or a folder, as in `seamline check src`, or list `paths` in a {}",
                config::FILE_NAME
            );
            return Err(Diagnostic::new("no PATH was given").help(help));
        }
        Ok(Settings { arguments, config: file.map(|file| config::read(&file)).transpose()?.unwrap_or_default() })
    }

    pub fn request(&self) -> Request {
        let paths: &[PathBuf] = if self.is_whole_project() { &self.config.paths } else { &self.arguments.paths };
        Request {
            paths: paths.to_vec(),
            compiler_flags: [&self.config.flags[..], &self.arguments.compiler_flags].concat(),
            instances: self
                .wanted()
                .into_iter()
                .map(|pattern| pattern.text)
                .filter(|text| text.contains('<'))
                .collect(),
        }
    }

    pub fn select<'a>(&self, all: &'a [FunctionEntry]) -> Result<Vec<&'a FunctionEntry>, Diagnostic> {
        if all.is_empty() {
            return Err(Diagnostic::new("these files define no function to test")
                .help("name the files that hold the function bodies"));
        }
        let (wanted, config) = (self.wanted(), &self.config);
        // The file describes the whole project, so only there must each of its patterns match.
        let in_file =
            config.functions.iter().chain(&config.exclude).chain(config.rules.iter().map(|rule| &rule.pattern));
        let is_checked = |pattern: &&Pattern| pattern.position.is_none() || self.is_whole_project();
        wanted.iter().chain(in_file).filter(is_checked).try_for_each(|pattern| matching(pattern, all))?;

        let matchers = |patterns: &[Pattern]| -> Vec<Matcher> {
            patterns.iter().map(|pattern| Matcher::new(&pattern.text)).collect()
        };
        let (wanted, excluded) = (matchers(&wanted), matchers(&config.exclude));
        let is_chosen = |function: &&FunctionEntry| {
            let mut matches = wanted.iter().filter(|matcher| matcher.matches(function)).peekable();
            let is_wanted = wanted.is_empty() || matches.peek().is_some();
            is_wanted && (matches.any(Matcher::is_exact) || !excluded.iter().any(|matcher| matcher.matches(function)))
        };
        let chosen: Vec<&FunctionEntry> = all.iter().filter(is_chosen).collect();
        if chosen.is_empty() {
            let message =
                format!("`functions` and `exclude` in {} leave no function of these files", config::FILE_NAME);
            return Err(Diagnostic::new(message).help("choose one by its whole name with -f"));
        }
        Ok(chosen)
    }

    /// The clauses that add to those in the function's source.
    pub fn clauses(&self, function: &FunctionEntry) -> Vec<Source> {
        self.rules(function).filter_map(|rule| rule.contract.clone()).chain(self.arguments.clauses()).collect()
    }

    /// The file of settings, and the files that it has a run read.
    pub fn files(&self) -> Vec<PathBuf> {
        let Config { file, baseline, witnesses, rules, .. } = &self.config;
        let inputs = rules.iter().filter_map(|rule| match &rule.inputs {
            Some(perturbing::Source::File(path)) => Some(path),
            _ => None,
        });
        [file, baseline, witnesses].into_iter().flatten().chain(inputs).cloned().collect()
    }

    pub fn outside_clauses(&self) -> &[(String, Source)] {
        &self.config.outside
    }

    /// Each limit from the command line, else from the function's last rule that has it, else from the top of the file.
    pub fn limits(&self, function: &FunctionEntry, given: Limits) -> Limits {
        given.or(self.rules(function).fold(self.config.limits, |limits, rule| rule.limits.or(limits)))
    }

    /// The tables of the file that apply to a function. Later ones win.
    pub fn rules(&self, function: &FunctionEntry) -> impl Iterator<Item = &config::Rule> {
        self.config.rules.iter().filter(|rule| Matcher::new(&rule.pattern.text).matches(function))
    }

    fn wanted(&self) -> Vec<Pattern> {
        let given = self.arguments.functions.iter().map(|text| Pattern { text: text.clone(), position: None });
        if self.arguments.functions.is_empty() { self.config.functions.clone() } else { given.collect() }
    }

    fn is_whole_project(&self) -> bool {
        self.arguments.paths.is_empty()
    }
}
