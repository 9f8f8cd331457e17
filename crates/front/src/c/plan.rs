//! Turns the paths that the user gave into files to compile, each with its flags.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ir::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::database::{self, Command, Database};
use super::flags::Flags;
use super::target::{self, Cross};
use crate::Request;

#[derive(Default)]
pub(super) struct Plan {
    /// In the order of their paths.
    pub jobs: Vec<Job>,
    pub notes: Vec<Diagnostic>,
    pub unknown_flags: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Job {
    /// Absolute. If it is a link it stays one, since clang looks for headers beside the link.
    pub source: PathBuf,
    pub directory: PathBuf,
    pub flags: Vec<String>,
    pub cross: Option<Cross>,
    pub role: Role,
}

/// Why a file is compiled, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// It is in the project of a file that was named, so it is linked but holds no subjects.
    Support,
    /// It is in a folder that was named.
    Found,
    /// The user or the project's database names it.
    Named,
}

struct Planner {
    extra_flags: Vec<String>,
    current_folder: PathBuf,
    plan: Plan,
    fast_math: BTreeSet<String>,
    /// The index of the job for each canonical path.
    planned: FxHashMap<PathBuf, usize>,
    projects: FxHashMap<PathBuf, Rc<Project>>,
    linked_projects: FxHashSet<PathBuf>,
}

/// A database, with the canonical path of each command's source, where that exists.
struct Project {
    database: Database,
    sources: Vec<Option<PathBuf>>,
}

impl Plan {
    pub fn new(request: &Request) -> Result<Plan, Diagnostic> {
        if request.paths.is_empty() {
            return Err(Diagnostic::new("there is nothing to check").help("name a C file, a header or a folder"));
        }
        let current_folder = std::env::current_dir().unwrap_or_default();
        let mut planner = Planner {
            extra_flags: database::expand_response_files(&request.compiler_flags, &current_folder)?,
            current_folder,
            plan: Plan::default(),
            fast_math: BTreeSet::new(),
            planned: FxHashMap::default(),
            projects: FxHashMap::default(),
            linked_projects: FxHashSet::default(),
        };
        request.paths.iter().try_for_each(|path| planner.add_path(path))?;
        let Planner { mut plan, fast_math, .. } = planner;
        if !fast_math.is_empty() {
            let note = Diagnostic::new(format!("passed over {}", listed(&fast_math)))
                .help("seamline computes as IEEE 754 says, so a build with fast math may give other results");
            plan.notes.push(note);
        }
        plan.jobs.sort_by(|a, b| a.source.cmp(&b.source));
        Ok(plan)
    }
}

impl Job {
    pub fn flags_without(&self, refused: &[String]) -> Vec<OsString> {
        self.flags.iter().filter(|flag| !refused.contains(flag)).map(OsString::from).collect()
    }
}

impl Planner {
    fn add_path(&mut self, given: &Path) -> Result<(), Diagnostic> {
        let path = fs::canonicalize(given).map_err(|error| unreadable(given, &error))?;
        if path.is_dir() {
            return match Database::path_in(&path) {
                Some(database) => self.add_database(&database),
                None => self.add_folder(&path),
            };
        }
        match given.extension().and_then(|extension| extension.to_str()) {
            Some("json") => self.add_database(&path),
            Some("c" | "h") if path.is_file() => self.add_file(&in_canonical_folder(given), &path),
            Some("c" | "h") => Err(Diagnostic::new(format!("{} is no ordinary file", given.display()))),
            _ => Err(Diagnostic::new(format!("{} is neither C nor Rust", given.display()))
                .help(format!("name a .c, .h or .rs file, a folder, or a {}", database::FILE_NAME))),
        }
    }

    fn add_database(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let project = self.project(path)?;
        let Database { commands, foreign, .. } = &project.database;
        if commands.is_empty() {
            return Err(Diagnostic::new(format!("{} lists no C files", path.display())));
        }
        for (command, source) in commands.iter().zip(&project.sources) {
            if source.is_none() {
                let message = format!("{} lists {}, which does not exist", path.display(), command.source.display());
                return Err(Diagnostic::new(message).help("build the project, or have the database written again"));
            }
            let role = if super::headers::is_package(&command.source) { Role::Support } else { Role::Named };
            self.add_job(&command.source, Some(command), role)?;
        }
        if !foreign.is_empty() {
            let message = format!("passed over what is not C in {}: {}", path.display(), file_names(foreign));
            self.plan.notes.push(Diagnostic::new(message));
        }
        Ok(())
    }

    fn add_file(&mut self, source: &Path, canonical: &Path) -> Result<(), Diagnostic> {
        let is_header = has_extension(source, "h");
        for project in self.projects_above(source) {
            // A header has no entry, and borrows the flags of the source that is nearest.
            let command = match is_header {
                true => project.commands().min_by_key(|(_, other)| super::distance(canonical, other)),
                false => project.commands().find(|(_, other)| *other == canonical),
            };
            if let Some((command, _)) = command {
                self.add_job(source, Some(command), Role::Named)?;
                return self.link_against(&project);
            }
        }
        self.add_job(source, None, Role::Named)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Diagnostic> {
        let files = files_under(folder)?;
        let with_extension = |extension| files.iter().filter(move |file| has_extension(file, extension));
        for project in self.projects_above(folder) {
            let inside: Vec<_> = project.commands().filter(|(_, source)| source.starts_with(folder)).collect();
            if inside.is_empty() {
                continue;
            }
            inside.iter().try_for_each(|(command, _)| self.add_job(&command.source, Some(command), Role::Named))?;
            let is_listed = |file: &PathBuf| inside.iter().any(|(_, source)| *source == file);
            let unlisted: Vec<_> = with_extension("c").filter(|file| !is_listed(file)).cloned().collect();
            if !unlisted.is_empty() {
                let database = project.database.path.display();
                let message = format!("not compiled on their own, as {database} lacks them: {}", file_names(&unlisted));
                self.plan.notes.push(Diagnostic::new(message));
            }
            return self.link_against(&project);
        }
        if with_extension("c").next().is_some() {
            with_extension("c").try_for_each(|source| self.add_job(source, None, Role::Found))
        } else if with_extension("h").next().is_some() {
            with_extension("h").try_for_each(|header| self.add_file(header, header))
        } else {
            Err(Diagnostic::new(format!("there are no C files in {}", folder.display())))
        }
    }

    fn link_against(&mut self, project: &Project) -> Result<(), Diagnostic> {
        if self.linked_projects.insert(project.database.path.clone()) {
            for (command, _) in project.commands() {
                if let Err(error) = self.add_job(&command.source, Some(command), Role::Support) {
                    self.plan.notes.push(error);
                }
            }
        }
        Ok(())
    }

    /// A file that comes up twice keeps its first flags and its strongest role.
    fn add_job(&mut self, source: &Path, command: Option<&Command>, role: Role) -> Result<(), Diagnostic> {
        let canonical = fs::canonicalize(source).map_err(|error| unreadable(source, &error))?;
        if let Some(&known) = self.planned.get(&canonical) {
            self.plan.jobs[known].role = role.max(self.plan.jobs[known].role);
            return Ok(());
        }
        let source = in_canonical_folder(source);
        let mut flags = Flags::default();
        let mut directory = source.parent().unwrap_or(&source).to_owned();
        if let Some(command) = command {
            flags.add(&database::expand_response_files(&command.words, &command.directory)?, &command.directory);
            directory = fs::canonicalize(&command.directory).unwrap_or(directory);
        }
        flags.add(&self.extra_flags, &self.current_folder);
        let cross = target::adapt(&mut flags.kept, command.map(|command| command.compiler.as_path()));
        let cross = cross.unwrap_or_else(|triple| {
            let note =
                Diagnostic::new(format!("clang does not know {triple}, so the code is read as for this machine"))
                    .help("name a target with the same widths after `--`, as in `-- --target=riscv32-unknown-elf`");
            self.plan.notes.extend((!self.plan.notes.contains(&note)).then_some(note));
            None
        });
        self.plan.unknown_flags.append(&mut flags.unknown);
        self.fast_math.append(&mut flags.fast_math);
        self.planned.insert(canonical, self.plan.jobs.len());
        self.plan.jobs.push(Job { source, directory, flags: flags.kept, cross, role });
        Ok(())
    }

    /// Nearest first. The user named none of them, so one that is broken is only remarked on.
    fn projects_above(&mut self, path: &Path) -> Vec<Rc<Project>> {
        let mut projects = Vec::new();
        for database in path.ancestors().skip(1).filter_map(Database::path_in) {
            match self.project(&database) {
                Ok(project) => projects.push(project),
                Err(error) if self.plan.notes.contains(&error) => {}
                Err(error) => self.plan.notes.push(error),
            }
        }
        projects
    }

    fn project(&mut self, path: &Path) -> Result<Rc<Project>, Diagnostic> {
        if !self.projects.contains_key(path) {
            let database = Database::read(path)?;
            let sources = database.commands.iter().map(|command| fs::canonicalize(&command.source).ok()).collect();
            self.projects.insert(path.to_owned(), Rc::new(Project { database, sources }));
        }
        Ok(self.projects[path].clone())
    }
}

impl Project {
    /// The commands whose sources exist, each with its source's canonical path.
    fn commands(&self) -> impl Iterator<Item = (&Command, &PathBuf)> {
        self.database.commands.iter().zip(&self.sources).filter_map(|(command, path)| Some((command, path.as_ref()?)))
    }
}

/// Every file that is not hidden or in a hidden folder, sorted. A folder that several links lead to is read once.
fn files_under(root: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut files = Vec::new();
    // The folders above count as seen, so that a link to one of them does not pull in the whole neighbourhood.
    let mut seen: FxHashSet<PathBuf> = root.ancestors().map(Path::to_owned).collect();
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder).map_err(|error| unreadable(&folder, &error))?.flatten() {
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            } else if path.is_dir() {
                pending.extend(fs::canonicalize(path).ok().filter(|folder| seen.insert(folder.clone())));
            } else if path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

fn in_canonical_folder(file: &Path) -> PathBuf {
    let resolve = || Some(fs::canonicalize(std::path::absolute(file).ok()?.parent()?).ok()?.join(file.file_name()?));
    resolve().unwrap_or_else(|| file.to_owned())
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}

pub(super) fn unreadable(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(match error.kind() {
        std::io::ErrorKind::NotFound => format!("{} does not exist", path.display()),
        _ => format!("cannot read {}: {error}", path.display()),
    })
}

fn file_names(paths: &[PathBuf]) -> String {
    listed(&paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())).collect())
}

/// The first few, and how many more there are.
pub(super) fn listed(items: &BTreeSet<String>) -> String {
    const SHOWN: usize = 8;
    let shown = items.iter().take(SHOWN).map(String::as_str).collect::<Vec<_>>().join(", ");
    if items.len() > SHOWN { format!("{shown} and {} more", items.len() - SHOWN) } else { shown }
}
