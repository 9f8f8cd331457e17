//! The result cache. Whatever goes wrong here costs only time.
//!
//! A result's key is the function's fingerprint, which takes linking, with the question that was asked of it. An index
//! keeps the fingerprints for as long as no input of the project changes, so that an unchanged run links nothing.

mod identity;
mod relocation;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use front::{Cache, Digest, Fingerprint, Project, Request};
use report::Function;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::replay::Replay;
use crate::target::Target;
use relocation::Setting;

/// Entries need no version of their own: each key holds the build of seamline that wrote it.
pub struct Store<'a> {
    cache: Cache,
    project: &'a Project,
    /// Stands for seamline, the solver and the maths library.
    tools: Digest,
    with_proofs: bool,
    index_key: Digest,
    /// By the function and its options.
    known: HashMap<Digest, Fingerprint>,
    learned: Mutex<Vec<(Digest, Fingerprint)>>,
}

/// The place of one function's result.
pub struct Slot<'a> {
    store: &'a Store<'a>,
    key: Digest,
    setting: Setting,
}

#[derive(Serialize, Deserialize)]
struct Index {
    project: Digest,
    fingerprints: Vec<(Digest, Fingerprint)>,
}

impl<'a> Store<'a> {
    /// `None` if there is nowhere to keep results, or the environment forbids it.
    pub fn open(project: &'a Project, request: &Request, with_proofs: bool) -> Option<Store<'a>> {
        if std::env::var_os("SEAMLINE_NO_CACHE").is_some_and(|value| !value.is_empty() && value != "0") {
            return None;
        }
        let cache = Cache::new(Some(&front::cache_folder()?));
        let tools = identity::tools(&cache)?;
        let index_key = tools.and(format!("index {with_proofs} {request:?} {:?}", std::env::current_dir().ok()));
        let index = read::<Index>(&cache, index_key).filter(|index| index.project == project.digest());
        let known = index.into_iter().flat_map(|index| index.fingerprints).collect();
        Some(Store { cache, project, tools, with_proofs, index_key, known, learned: Mutex::default() })
    }

    /// `question` stands for all that the analysis reads besides the target.
    pub fn slot(&self, Target { function, options, .. }: &Target, question: &str, replay: &Replay) -> Slot<'_> {
        let name = Digest::of(format!("{function:?} {options:?}").as_bytes());
        let Fingerprint { digest, lines } = self.known.get(&name).cloned().unwrap_or_else(|| {
            let fingerprint = self.project.fingerprint(function, *options, self.with_proofs);
            self.learned.lock().unwrap_or_else(PoisonError::into_inner).push((name, fingerprint.clone()));
            fingerprint
        });
        Slot { store: self, key: self.tools.and_digest(digest).and(question), setting: Setting::new(lines, replay) }
    }

    /// Writes the index.
    pub fn close(self) {
        let mut fingerprints = self.learned.into_inner().unwrap_or_else(PoisonError::into_inner);
        if !fingerprints.is_empty() && self.project.is_settled() {
            fingerprints.extend(self.known);
            write(&self.cache, self.index_key, &Index { project: self.project.digest(), fingerprints });
        }
    }
}

impl Slot<'_> {
    /// The stored result, in the terms of the present lines, command and working directory.
    pub fn get(&self, replay: &Replay) -> Option<Function> {
        let (setting, function): (Setting, Function) = read(&self.store.cache, self.key)?;
        let function = relocation::relocate(function, &setting, &self.setting, replay)?;
        Some(Function { cached: true, ..function })
    }

    pub fn put(&self, function: &Function) {
        // Linking reads some text as it goes, so after a save the analysis may have seen another program.
        if !self.setting.files().any(|path| self.store.project.has_changed(path)) {
            write(&self.store.cache, self.key, &(&self.setting, function));
        }
    }
}

/// Whether another run would skip the function too. Where the code never ran, the cause may be a passing one, such as
/// a busy machine, and trying again costs little.
pub fn is_lasting(function: &Function) -> bool {
    function.skipped.as_ref().is_none_or(|reason| function.runs > 0 && !reason.contains(" in seamline"))
}

fn read<T: DeserializeOwned>(cache: &Cache, key: Digest) -> Option<T> {
    serde_json::from_slice(&cache.get(key)?).ok()
}

fn write(cache: &Cache, key: Digest, value: &impl Serialize) {
    if let Ok(bytes) = serde_json::to_vec(value) {
        cache.put(key, &bytes);
    }
}
