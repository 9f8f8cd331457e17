//! Reads `seamline.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::Range;
use std::path::{Path, PathBuf};

use front::Source;
use ir::{Diagnostic, Position};
use serde::Deserialize;
use toml::Spanned;

use crate::arguments::{Limits, MOST_CALLS, to_duration};
use crate::perturbing::{self, Oracle};
use crate::policy::Denied;

pub const FILE_NAME: &str = "seamline.toml";
/// The version of the format. Adding a key does not change it.
const VERSION: u32 = 1;

/// The file's settings, with its relative paths resolved.
#[derive(Default)]
pub struct Config {
    /// The file itself.
    pub file: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub deny: Option<Denied>,
    pub witnesses: Option<PathBuf>,
    pub paths: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub functions: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    pub limits: Limits,
    /// In the order of the file.
    pub rules: Vec<Rule>,
    /// The contracts of functions that no file defines.
    pub outside: Vec<(String, Source)>,
}

/// A glob for functions, and where it stands.
#[derive(Clone)]
pub struct Pattern {
    pub text: String,
    pub position: Option<Position>,
}

/// A `[function.NAME]` table.
pub struct Rule {
    pub pattern: Pattern,
    pub contract: Option<Source>,
    pub limits: Limits,
    pub inputs: Option<perturbing::Source>,
    pub oracle: Option<Oracle>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Option<u32>,
    baseline: Option<String>,
    witnesses: Option<String>,
    deny: Option<Denied>,
    #[serde(default)]
    paths: Vec<Spanned<String>>,
    #[serde(default)]
    flags: Vec<String>,
    #[serde(default)]
    functions: Vec<Spanned<String>>,
    #[serde(default)]
    exclude: Vec<Spanned<String>>,
    time: Option<Spanned<f64>>,
    runs: Option<NonZeroU64>,
    seed: Option<u64>,
    calls: Option<Spanned<NonZeroUsize>>,
    #[serde(default)]
    function: BTreeMap<Spanned<String>, FunctionTable>,
    #[serde(default)]
    outside: BTreeMap<String, OutsideTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OutsideTable {
    contract: Spanned<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FunctionTable {
    contract: Option<Spanned<String>>,
    inputs: Option<Spanned<toml::Value>>,
    oracle: Option<Oracle>,
    time: Option<Spanned<f64>>,
    runs: Option<NonZeroU64>,
    seed: Option<u64>,
    calls: Option<Spanned<NonZeroUsize>>,
}

/// Read first and alone, since a later version may have keys that this one does not know.
#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

/// The nearest file in or above the first path, or with no path, the working directory.
pub fn find(paths: &[PathBuf]) -> Option<PathBuf> {
    let start = paths.first().map_or(Path::new("."), PathBuf::as_path).canonicalize().ok()?;
    start.ancestors().map(|folder| folder.join(FILE_NAME)).find(|file| file.is_file())
}

pub fn read(path: &Path) -> Result<Config, Diagnostic> {
    let unreadable = |error| Diagnostic::new(format!("cannot read {}: {error}", path.display()));
    let path = path.canonicalize().map_err(unreadable)?;
    let reader = Reader { text: front::read_text(&path)?, path };
    if let Some(version) = reader.parse::<Versioned>()?.version.filter(|version| *version.get_ref() != VERSION) {
        let message =
            format!("this is version {} of the format, and this seamline reads version {VERSION}", version.get_ref());
        return Err(reader.error(version.span(), message).help("upgrade seamline"));
    }
    reader.config(reader.parse()?)
}

struct Reader {
    path: PathBuf,
    text: String,
}

impl Reader {
    fn parse<T: for<'de> Deserialize<'de>>(&self) -> Result<T, Diagnostic> {
        toml::from_str(&self.text).map_err(|error| {
            let (span, message) = (error.span().unwrap_or_default(), error.message());
            match unknown_key(message) {
                Some((key, help)) => self.error(span, format!("unknown key `{key}`")).help(help),
                None if message.contains("escape") => self.error(span, message).help(LITERAL_STRINGS),
                None => self.error(span, message),
            }
        })
    }

    fn config(&self, file: File) -> Result<Config, Diagnostic> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let resolve = |path: Spanned<String>| {
            let resolved = folder.join(path.get_ref().replace('\\', "/"));
            let missing = || {
                self.error(path.span(), format!("`{}` does not exist", path.get_ref()))
                    .help("paths start from this file's folder")
            };
            resolved.exists().then_some(resolved).ok_or_else(missing)
        };
        let mut paths: Vec<PathBuf> = file.paths.into_iter().map(resolve).collect::<Result<_, _>>()?;
        if paths.is_empty() {
            paths.push(folder.to_owned());
        }
        let mut tables: Vec<_> = file.function.into_iter().collect();
        tables.sort_by_key(|(name, _)| name.span().start);
        let rule = |(name, table): (Spanned<String>, FunctionTable)| {
            let contract = table.contract.map(|contract| self.contract(contract)).transpose()?;
            Ok(Rule {
                pattern: self.pattern(name),
                contract,
                limits: self.limits(table.time, table.runs, table.seed, table.calls)?,
                inputs: table.inputs.map(|inputs| self.inputs(inputs, folder)).transpose()?,
                oracle: table.oracle,
            })
        };
        let outside = file.outside.into_iter().map(|(name, table)| Ok((name, self.contract(table.contract)?)));
        Ok(Config {
            file: Some(self.path.clone()),
            baseline: file.baseline.map(|path| folder.join(path.replace('\\', "/"))),
            deny: file.deny,
            witnesses: file.witnesses.map(|path| folder.join(path.replace('\\', "/"))),
            outside: outside.collect::<Result<_, Diagnostic>>()?,
            paths,
            flags: anchor_flags(file.flags, folder),
            functions: file.functions.into_iter().map(|name| self.pattern(name)).collect(),
            exclude: file.exclude.into_iter().map(|name| self.pattern(name)).collect(),
            limits: self.limits(file.time, file.runs, file.seed, file.calls)?,
            rules: tables.into_iter().map(rule).collect::<Result<_, Diagnostic>>()?,
        })
    }

    fn limits(
        &self,
        time: Option<Spanned<f64>>,
        runs: Option<NonZeroU64>,
        seed: Option<u64>,
        calls: Option<Spanned<NonZeroUsize>>,
    ) -> Result<Limits, Diagnostic> {
        let time = time
            .map(|time| to_duration(*time.get_ref()).map_err(|message| self.error(time.span(), message)))
            .transpose()?;
        if let Some(calls) = calls.as_ref().filter(|calls| calls.get_ref().get() > MOST_CALLS) {
            return Err(self.error(calls.span(), format!("give at most {MOST_CALLS} calls")));
        }
        Ok(Limits { time, runs, seed, calls: calls.map(|calls| calls.into_inner().get()) })
    }

    fn inputs(&self, inputs: Spanned<toml::Value>, folder: &Path) -> Result<perturbing::Source, Diagnostic> {
        let text = match inputs.get_ref() {
            toml::Value::String(text) => text.replace('\\', "/"),
            toml::Value::Integer(count) => count.to_string(),
            _ => String::new(),
        };
        match text.parse().map_err(|message: String| self.error(inputs.span(), message))? {
            perturbing::Source::File(path) => Ok(perturbing::Source::File(folder.join(path))),
            source => Ok(source),
        }
    }

    fn contract(&self, contract: Spanned<String>) -> Result<Source, Diagnostic> {
        let (span, text) = (contract.span(), contract.into_inner());
        let written = &self.text[span.clone()];
        // In double quotes, TOML reads `\result` as a carriage return and "esult".
        let is_word = |word: &&str| written.replace(r"\\", "").contains(*word);
        if let Some(word) =
            [r"\result", r"\forall", r"\false", r"\true", r"\null", r"\floor", r"\tan"].into_iter().find(is_word)
            && written.starts_with('"')
        {
            return Err(self
                .error(span, format!("in double quotes, `{word}` loses its backslash"))
                .help(LITERAL_STRINGS));
        }
        let opening = ["'''\r\n", "'''\n", "'''", "\"\"\"\r\n", "\"\"\"\n", "\"\"\""]
            .into_iter()
            .find(|opening| written.starts_with(opening));
        Ok(Source { text, position: self.position(span.start + opening.map_or(1, str::len)) })
    }

    fn pattern(&self, name: Spanned<String>) -> Pattern {
        Pattern { position: Some(self.position(name.span().start)), text: name.into_inner() }
    }

    fn error(&self, span: Range<usize>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.position(span.start))
    }

    fn position(&self, offset: usize) -> Position {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count() as u32;
        let column = 1 + before.iter().rev().take_while(|&&byte| byte != b'\n').count() as u32;
        Position { path: self.path.clone(), line, column, text: None }
    }
}

const LITERAL_STRINGS: &str = "put text with backslashes in single quotes: '...' or '''...'''";

/// The key and a suggestion, from serde's "unknown field `x`, expected one of `a`, `b`".
fn unknown_key(message: &str) -> Option<(&str, String)> {
    let (key, expected) = message.strip_prefix("unknown field `")?.rsplit_once("`, expected")?;
    let known: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let likeness = |name: &&str| strsim::jaro_winkler(name, &key.to_lowercase());
    let nearest =
        known.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) > 0.75);
    let all = format!("the keys here are `{}`", known.join("`, `"));
    Some((key, nearest.map_or(all.clone(), |name| format!("did you mean `{name}`? Else, {all}"))))
}

/// Makes the paths in include flags start from the file's folder, wherever seamline is run.
fn anchor_flags(flags: Vec<String>, folder: &Path) -> Vec<String> {
    const TAKE_A_PATH: [&str; 7] = ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros", "--sysroot="];
    let anchored = |path: &str| {
        // A forced include may also be found on the include path.
        let joined = folder.join(path.trim_start());
        if joined.exists() { joined.to_string_lossy().into_owned() } else { path.to_owned() }
    };
    let mut follows_flag = false;
    let anchor = |flag: String| {
        let is_path = std::mem::replace(&mut follows_flag, TAKE_A_PATH.contains(&flag.as_str()));
        match TAKE_A_PATH.iter().find_map(|name| Some((name, flag.strip_prefix(name)?))) {
            _ if is_path => anchored(&flag),
            Some((name, path)) if !path.is_empty() => format!("{name}{}", anchored(path)),
            _ => flag,
        }
    };
    flags.into_iter().map(anchor).collect()
}
