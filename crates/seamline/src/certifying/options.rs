//! The options of `certify`, and the files that it reads and writes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use certify::file::{Certificate, Origin};
use certify::{Method, Profile, Request, Sampling};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use front::FunctionEntry;
use ir::Diagnostic;
use report::Report;

use super::Papers;
use crate::arguments::{Limits, MOST_CALLS, Subjects, range};
use crate::files::{check_destination, folder_of, relative_path, write_atomically};
use crate::findings::note;

#[derive(Args, Clone, Debug)]
pub struct CertifyOptions {
    /// How to decide; `random` never certifies
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(method_named))]
    method: Method,
    /// The confidence of a bound on the probability of failure
    #[arg(long, value_name = "C", value_parser = confidence, default_value_t = Sampling::default().confidence)]
    confidence: f64,
    /// How the inputs are distributed in use [default: uniformly]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Write a certificate for the functions that are certified
    #[arg(long, value_name = "FILE")]
    pub(super) certificate: Option<PathBuf>,
    /// Check a certificate again, with no search
    #[arg(long, value_name = "FILE", conflicts_with_all = ["method", "confidence", "profile", "certificate", "watch"])]
    verify: Option<PathBuf>,
    /// Write a wrapper that tests one certified function as it runs
    #[arg(long, value_name = "FILE")]
    pub(super) emit_guard: Option<PathBuf>,
}

/// The options, with their files read.
#[derive(Clone)]
pub struct CertifyTask {
    pub(super) options: CertifyOptions,
    pub(super) request: Request,
    /// The certificate to verify.
    pub(super) stored: Option<Certificate>,
    origin: Origin,
}

const TIME_TO_VERIFY: Duration = Duration::from_secs(60);

impl CertifyTask {
    /// A certificate to verify supplies what the command line leaves out.
    pub fn new(mut options: CertifyOptions, subjects: &mut Subjects, limits: &mut Limits) -> Result<Self, Diagnostic> {
        let sampling = Sampling { confidence: options.confidence, profile: None };
        let request = Request { method: options.method, sampling, is_after_search: false };
        let mut stored = None;
        if let Some(path) = &options.verify {
            let refuse = |why: String| {
                Diagnostic::new(format!("{} {why}", path.display())).help("write it anew with --certificate")
            };
            let certificate = stored.insert(Certificate::parse(&front::read_text(path)?).map_err(refuse)?);
            let origin = &certificate.origin;
            if subjects.paths.is_empty() && subjects.config.is_none() {
                options.emit_guard = options.emit_guard.map(|path| std::path::absolute(&path).unwrap_or(path));
                let folder = folder_of(path).join(&origin.folder);
                std::env::set_current_dir(&folder).map_err(|error| {
                    Diagnostic::new(format!("cannot enter {}: {error}", folder.display())).help("give the code's PATH")
                })?;
                (subjects.paths, subjects.config) = (origin.paths.clone(), origin.config.clone());
                if subjects.compiler_flags.is_empty() {
                    subjects.compiler_flags = origin.flags.clone();
                }
            }
            if subjects.spec.is_empty() && subjects.range.is_empty() {
                let ranges = origin.ranges.iter().map(|text| range(text)).collect::<Result<_, _>>();
                subjects.range = ranges.map_err(|why| refuse(format!("has a malformed range: {why}")))?;
                subjects.spec = origin.specs.clone();
            }
            if subjects.functions.is_empty() {
                subjects.functions = certificate.functions.iter().map(|entry| entry.name.clone()).collect();
            }
            let calls = origin.calls.map(|calls| calls.clamp(1, MOST_CALLS));
            *limits = limits.or(Limits { time: Some(TIME_TO_VERIFY), calls, ..Limits::default() });
        }
        let origin = options.certificate.as_ref().map(|path| origin(path, subjects, limits)).unwrap_or_default();
        let mut task = CertifyTask { options, request, stored, origin };
        task.read_profile()?;
        Ok(task)
    }

    pub fn read_profile(&mut self) -> Result<(), Diagnostic> {
        let profile = self.options.profile.as_ref().map(|path| Profile::parse(path, &front::read_text(path)?));
        self.request.sampling.profile = profile.transpose()?;
        Ok(())
    }

    /// See [`crate::task::Task::question`]. To verify is to check again, so it takes no stored result.
    pub fn question(&self) -> Option<String> {
        let CertifyOptions { certificate, emit_guard, verify, .. } = &self.options;
        let is_plain = certificate.is_none() && emit_guard.is_none() && verify.is_none();
        is_plain.then(|| format!("{:?} {:?}", self.options, self.request.sampling))
    }

    pub fn has_profile(&self) -> bool {
        self.options.profile.is_some()
    }

    /// Fails before any work is done if a file could not be written.
    pub fn check_destinations(&self, functions: &[FunctionEntry], chosen: usize) -> Result<(), Diagnostic> {
        let CertifyOptions { certificate, emit_guard, .. } = &self.options;
        if emit_guard.is_some() && chosen > 1 {
            let error = Diagnostic::new(format!("--emit-guard takes one function, and here are {chosen}"));
            return Err(error.help("choose one with -f"));
        }
        certificate.iter().chain(emit_guard).try_for_each(|path| check_destination(path, functions))
    }

    pub fn write_files(&self, report: &mut Report, papers: Vec<Papers>) -> Result<(), Diagnostic> {
        let failed = |path: &Path, why: &str| Diagnostic::new(format!("{} was not written: {why}", path.display()));
        let (entries, guards): (Vec<_>, Vec<_>) = papers.into_iter().map(|it| (it.entry, it.guard)).unzip();
        // A refutation keeps its own exit status.
        let is_refuted = report.count(report::Level::Error) > 0;
        let mut refuse = |error: Diagnostic| {
            report.notes.extend(is_refuted.then(|| note(&error)));
            if is_refuted { Ok(()) } else { Err(error) }
        };
        if let Some(path) = &self.options.certificate {
            let functions: Vec<_> = entries.into_iter().flatten().collect();
            if functions.is_empty() {
                refuse(failed(path, "no function is certified"))?;
            } else {
                let text = Certificate { origin: self.origin.clone(), functions }.to_text();
                write_atomically(path, &text.map_err(|why| failed(path, &why))?)?;
            }
        }
        let Some(path) = &self.options.emit_guard else { return Ok(()) };
        match guards.into_iter().flatten().next().unwrap_or(Err("is not certified".into())) {
            Ok(text) => write_atomically(path, &text),
            Err(why) => refuse(failed(path, &format!("the function {why}"))),
        }
    }
}

/// With relative paths throughout, so that a project can move with its certificate.
fn origin(certificate: &Path, subjects: &Subjects, limits: &Limits) -> Origin {
    let here = Path::new(".");
    let from_here = |path: &PathBuf| if path.is_relative() { path.clone() } else { way(here, path) };
    Origin {
        folder: way(folder_of(certificate), here),
        paths: subjects.paths.iter().map(from_here).collect(),
        config: subjects.config.as_ref().map(from_here),
        flags: subjects.compiler_flags.clone(),
        ranges: subjects.range.iter().map(|range| range.as_written.clone()).collect(),
        specs: subjects.spec.clone(),
        calls: limits.calls,
    }
}

/// The relative path from a folder to another place.
fn way(from: &Path, to: &Path) -> PathBuf {
    let (Ok(from), Ok(to)) = (from.canonicalize(), to.canonicalize()) else { return to.to_owned() };
    relative_path(&from, &to)
}

fn method_named(name: String) -> Result<Method, String> {
    Method::ALL.into_iter().find(|method| method.name() == name).ok_or(name)
}

fn confidence(text: &str) -> Result<f64, String> {
    let confidence = text.parse().ok().filter(|&confidence: &f64| confidence > 0.0 && confidence < 1.0);
    confidence.ok_or_else(|| "give a number between 0 and 1, such as 0.99".to_owned())
}
