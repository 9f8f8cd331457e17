//! Stands for all that a method can read of a function: its linked programs, with their contracts.
//!
//! Only the order of a file's lines counts, so that a function which has merely moved keeps its digest.

use std::collections::BTreeMap;
use std::fmt::{Debug, Write};
use std::hash::{Hash, Hasher};
use std::mem::take;
use std::path::{Path, PathBuf};

use ir::{BlockData, Diagnostic, EntityRef, FaultKind, Function, GlobalData, Inst, Loc, Location, Position, Program};
use serde::{Deserialize, Serialize};
use subject::{Subject, Universal};

use crate::{Digest, FunctionEntry, MARKER_PREFIX, Options, Origin, Project};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fingerprint {
    pub digest: Digest,
    pub lines: Lines,
}

/// The lines that a function's programs refer to in each file, in order. Under one digest they match one for one.
pub type Lines = BTreeMap<PathBuf, Vec<u32>>;

impl Project {
    /// Without `with_proofs`, it stands for the [`Subject`] alone. A refusal is a part of it like any other.
    pub fn fingerprint(&self, function: &FunctionEntry, options: Options, with_proofs: bool) -> Fingerprint {
        let mut record = Record::default();
        record.debug(&(&function.name, self.compiler(function)));
        record.line(&function.file, function.line);
        let options = Options { unsimplified: true, ..options };
        let subject = self.subject_with(function, options);
        let is_contract = |fault: &ir::Fault| fault.kind == FaultKind::Contract;
        let has_clauses = subject.as_ref().is_ok_and(|subject| subject.program.faults.values().any(is_contract));
        record.outcome(subject, Record::subject);
        if with_proofs {
            let universal = |claims| self.universal(function, Options { claims, ..options });
            if !record.outcome(universal(true), Record::universal) {
                record.outcome(universal(false), Record::universal);
            }
            if has_clauses {
                record.outcome(self.judge(function, options).map(|judge| judge.subject), Record::subject);
            }
        }
        record.into_fingerprint()
    }

    fn compiler(&self, function: &FunctionEntry) -> Option<Digest> {
        match function.origin {
            Origin::C(_) => self.c.as_ref().map(crate::c::Sources::compiler),
            Origin::Rust(entry) => Some(self.rust.compiler(entry)),
        }
    }
}

/// Structs are taken apart with no `..`, or else printed whole, so that a new field cannot be forgotten.
#[derive(Default)]
struct Record {
    bytes: Vec<u8>,
    files: Vec<PathBuf>,
    /// Each line that was met, with the index of its file.
    lines: Vec<(usize, u32)>,
}

impl Record {
    /// Says whether it was built.
    fn outcome<T>(&mut self, built: Result<T, crate::Refusal>, add: fn(&mut Record, T)) -> bool {
        built.map(|built| add(self, built)).map_err(|refusal| self.debug(&refusal)).is_ok()
    }

    fn subject(&mut self, mut subject: Subject) {
        self.program(&take(&mut subject.program));
        self.notes(take(&mut subject.notes));
        subject.general_entry.take().iter().for_each(|function| self.function(function));
        self.debug(&subject);
    }

    fn universal(&mut self, mut universal: Universal) {
        self.program(&take(&mut universal.program));
        self.notes(take(&mut universal.notes));
        self.debug(&universal);
    }

    fn notes(&mut self, notes: Vec<Diagnostic>) {
        for mut note in notes {
            if let Some(Position { path, line, text: None, .. }) = note.position.as_deref_mut() {
                self.line(path, take(line));
            }
            self.debug(&note);
        }
    }

    fn program(&mut self, Program { target, functions, globals, faults, probes, sources, types, outside }: &Program) {
        self.debug(&(target, functions.len(), globals.len(), faults, probes, &sources.files, types, outside));
        functions.values().for_each(|function| self.function(function));
        for GlobalData { name, size, bytes, pointers, constant, variable } in globals.values() {
            (name, size, bytes, constant).hash(self);
            self.debug(&(pointers, variable));
        }
        let files: Vec<_> = sources.files.values().map(|it| it.text.is_none().then(|| self.file(&it.path))).collect();
        let locations = (0..).map(Loc::new).take_while(|&at| sources.contains(at));
        for Location { file, line, column, inlined_at } in locations.filter_map(|at| sources.location(at)) {
            (file, column, inlined_at).hash(self);
            match files[file.index()] {
                Some(file) if line > 0 => self.lines.push((file, line)),
                _ => line.hash(self),
            }
            (line > 0).hash(self);
        }
    }

    fn function(&mut self, function: &Function) {
        let Function { name, at, signature, prototype, blocks, values, slots, variables, host } = function;
        // The rest of a marker's name changes with any edit.
        let name = name.split(MARKER_PREFIX).next();
        (name, at, signature, blocks.len(), values.len(), host.is_some()).hash(self);
        values.values().for_each(|ty| ty.hash(self));
        self.debug(&(prototype, slots));
        variables.iter().filter(|(_, variable)| variable.is_some()).for_each(|named| self.debug(&named));
        for BlockData { parameters, insts, exit, exit_at } in blocks.values() {
            (parameters, insts.len(), exit_at).hash(self);
            insts.iter().for_each(|Inst { results, op, at, synthetic }| (results, op, at, synthetic).hash(self));
            self.debug(exit);
        }
    }

    fn line(&mut self, path: &Path, line: u32) {
        let file = self.file(path);
        self.lines.extend((line > 0).then_some((file, line)));
        (line > 0).hash(self);
    }

    fn file(&mut self, path: &Path) -> usize {
        path.hash(self);
        self.files.iter().position(|known| known.as_os_str() == path.as_os_str()).unwrap_or_else(|| {
            self.files.push(path.to_owned());
            self.files.len() - 1
        })
    }

    fn debug(&mut self, value: &impl Debug) {
        let _ = writeln!(self, "{value:?}");
    }

    fn into_fingerprint(mut self) -> Fingerprint {
        let mut sorted = vec![Vec::new(); self.files.len()];
        self.lines.iter().for_each(|&(file, line)| sorted[file].push(line));
        for lines in &mut sorted {
            lines.sort_unstable();
            lines.dedup();
        }
        for (file, line) in take(&mut self.lines) {
            (file, sorted[file].partition_point(|&other| other < line)).hash(&mut self);
        }
        Fingerprint { digest: Digest::of(&self.bytes), lines: self.files.into_iter().zip(sorted).collect() }
    }
}

impl Hasher for Record {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        Digest::of(&self.bytes).0 as u64
    }
}

impl Write for Record {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.bytes.extend_from_slice(text.as_bytes());
        Ok(())
    }
}
