//! The copies that rustc reads in place of the user's files. No line moves in them.
//!
//! An assertion becomes a call of a generic marker with a reference to each of its names, so that rustc resolves them
//! and the debug information gives their types. A `const` is followed by a static of the same value, since it leaves no
//! trace otherwise. A generic function is followed by a static for each instance that the user names.
//! For `perturb`, each value becomes the argument of a call.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use contract::Assertion;
use ir::Diagnostic;
use serde::{Deserialize, Serialize};

use super::annotation::{self, Annotation, Place};
use super::columns::Columns;
use super::files::{Files, Text};
use super::instances::Instance;
use super::messages::{CompileError, Failure};
use super::outline::Constant;
use super::points::Marks;
use crate::MARKER_PREFIX;
use crate::cache::{Cache, Digest};

pub(super) const CONSTANT_PREFIX: &str = "__seamline_const_";
/// Stands for the `::` between a type and its constant.
pub(super) const CONSTANT_SEPARATOR: &str = "__seamline_in_";
pub(super) const INSTANCE_PREFIX: &str = "__seamline_instance_";

/// The message for a point that is rejected though no error lies in its call.
pub(super) const UNEXPLAINED: &str = "an error lies near it";
/// How many compilations may fail on points.
const MOST_ATTEMPTS: usize = 16;

/// The contents of files, by their paths.
pub(super) type Copies = BTreeMap<PathBuf, Vec<u8>>;

/// What became of the edits.
pub(super) struct Edited {
    pub rejections: Vec<Rejection>,
    pub columns: Columns,
}

/// An edit that rustc would not compile.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rejection {
    pub file: PathBuf,
    pub offset: usize,
    pub purpose: Purpose,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Purpose {
    Assertion,
    Constant,
    Instance(usize),
    /// The start of the call around a site of [`Marks`].
    Point(usize),
    PointEnd(usize),
    PointDeclarations,
}

struct Edit<'a> {
    file: &'a Text,
    replaced: Range<usize>,
    text: String,
    purpose: Purpose,
}

/// Compiles the copies, leaving out the edits that rustc rejects. `key` stands for the compiler and its flags.
pub(super) fn compile<T>(
    files: &Files,
    instances: &[Instance],
    marks: &Marks,
    (cache, key): (&Cache, Digest),
    mut run: impl FnMut(&Copies) -> Result<T, Failure>,
) -> Result<(T, Edited), Diagnostic> {
    let (mut edits, malformed) = edits(files, instances, marks);
    let key = instances.iter().fold(key, |key, instance| key.and(&instance.name));
    let key = files.iter().fold(key.and("rejections"), |key, (path, file)| key.and_path(path).and_digest(file.digest));
    let key = edits.iter().fold(key, |key, edit| key.and(edit.replaced.start.to_le_bytes()));
    let known = cache.get(key).and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let mut rejections: Vec<Rejection> = known.unwrap_or_else(|| marks.rejections.clone());
    let (known_count, mut attempts) = (rejections.len(), 0);
    loop {
        edits.retain(|edit| !rejections.iter().any(|rejection| edit.is_rejected_by(rejection)));
        attempts += 1;
        let failure = match run(&copies(files, &edits)) {
            Ok(compiled) => {
                if let Some(bytes) = serde_json::to_vec(&rejections).ok().filter(|_| rejections.len() > known_count) {
                    cache.put(key, &bytes);
                }
                let columns = Columns::new(edits.iter().map(|edit| (edit.file, edit.replaced.clone(), &*edit.text)));
                return Ok((compiled, Edited { rejections: [rejections, malformed].concat(), columns }));
            }
            Err(Failure::Source(errors))
                if !edits.is_empty() && (marks.sites.is_empty() || attempts < MOST_ATTEMPTS) =>
            {
                errors
            }
            Err(failure) => return Err(failure.into()),
        };
        if attempts == 1 && marks.sites.is_empty() {
            run(&copies(files, &[]))?;
        }
        let blamed = blame(&edits, &failure);
        if blamed.is_empty() {
            return Err(Failure::Source(failure).into());
        }
        rejections.extend(blamed);
    }
}

/// The edits that the errors point into, or else the next point after an error, or else, with no points, all of one
/// purpose.
fn blame(edits: &[Edit], errors: &[CompileError]) -> Vec<Rejection> {
    let (mut blamed, mut next_point) = (Vec::new(), None);
    let (mut file, mut added, mut removed) = (Path::new(""), 0, 0);
    for edit in edits {
        if edit.file.path != file {
            (file, added, removed) = (&edit.file.path, 0, 0);
        }
        let start = edit.replaced.start + added - removed;
        let is_inside = |(path, at): &(PathBuf, usize)| path == file && (start..start + edit.text.len()).contains(at);
        let is_before = |(path, at): &(PathBuf, usize)| path == file && *at <= start;
        if matches!(edit.purpose, Purpose::Point(_)) && errors[0].spans.iter().any(is_before) {
            next_point.get_or_insert_with(|| Rejection { message: UNEXPLAINED.into(), ..edit.rejection(&errors[0]) });
        }
        // The two ends of a call go together, and the declarations stay.
        let errors =
            if matches!(edit.purpose, Purpose::PointEnd(_) | Purpose::PointDeclarations) { &[] } else { errors };
        blamed.extend(errors.iter().find(|error| error.spans.iter().any(is_inside)).map(|error| edit.rejection(error)));
        (added, removed) = (added + edit.text.len(), removed + edit.replaced.len());
    }
    if blamed.is_empty() {
        blamed.extend(next_point);
    }
    if blamed.is_empty() && !edits.iter().any(|edit| matches!(edit.purpose, Purpose::Point(_))) {
        let has = |purpose: &Purpose| edits.iter().any(|edit| edit.purpose == *purpose);
        let purpose = [Purpose::Constant, Purpose::Assertion].into_iter().find(has).unwrap_or(edits[0].purpose);
        blamed.extend(edits.iter().filter(|edit| edit.purpose == purpose).map(|edit| edit.rejection(&errors[0])));
    }
    blamed
}

impl Edit<'_> {
    fn rejection(&self, error: &CompileError) -> Rejection {
        let (file, message) = (self.file.path.clone(), error.diagnostic.message.clone());
        Rejection { file, offset: self.replaced.start, purpose: self.purpose, message }
    }

    fn is_rejected_by(&self, rejection: &Rejection) -> bool {
        match self.purpose {
            Purpose::Point(site) | Purpose::PointEnd(site) => rejection.purpose == Purpose::Point(site),
            purpose => {
                (rejection.offset, rejection.purpose, &rejection.file)
                    == (self.replaced.start, purpose, &self.file.path)
            }
        }
    }

    /// At one place, calls end before others start, the inner ones first, and start with the outer ones.
    fn rank(&self) -> isize {
        match self.purpose {
            Purpose::PointEnd(site) => isize::MIN + site as isize,
            Purpose::Point(site) => isize::MAX - site as isize,
            _ => 0,
        }
    }
}

/// In the order of their files and places. The rejections are of instances that cannot even be written down.
fn edits<'a>(files: &'a Files, instances: &[Instance], marks: &Marks) -> (Vec<Edit<'a>>, Vec<Rejection>) {
    let (mut edits, mut malformed) = (Vec::new(), Vec::new());
    for file in files.values() {
        edits.extend(file.outline.annotations.iter().filter_map(|annotation| assertion(file, annotation)));
        edits.extend(file.outline.constants.iter().map(|found| constant(file, found)));
        edits.extend(points(file, marks));
    }
    for (number, instance) in instances.iter().enumerate() {
        for (count, (file, function, end)) in instance.places(files).into_iter().enumerate() {
            let outer = function.context.owner.as_ref().map_or("", |owner| &owner.cfg);
            let start = format!(" {outer}{} static mut {INSTANCE_PREFIX}{number}_{count}: *const ()", function.cfg);
            let purpose = Purpose::Instance(number);
            match instance.address(function) {
                Ok(address) => {
                    edits.push(Edit { file, replaced: end..end, text: format!("{start} = {address};"), purpose })
                }
                Err(message) => malformed.push(Rejection { file: file.path.clone(), offset: end, purpose, message }),
            }
        }
    }
    edits.sort_by_key(|edit| (&edit.file.path, edit.replaced.start, edit.replaced.end, edit.rank(), edit.text.clone()));
    // Links may lead to one file by two paths.
    edits.dedup_by(|a, b| {
        (&a.file.path, &a.replaced, a.rank(), &a.text) == (&b.file.path, &b.replaced, b.rank(), &b.text)
    });
    (edits, malformed)
}

fn copies(files: &Files, edits: &[Edit]) -> Copies {
    let copy = |file: &Text| {
        let (mut copy, mut copied) = (String::new(), 0);
        let first = edits.partition_point(|edit| edit.file.path < file.path);
        for edit in edits[first..].iter().take_while(|edit| edit.file.path == file.path) {
            copy.extend([&file.text[copied..edit.replaced.start], &edit.text]);
            copied = edit.replaced.end;
        }
        (copy + &file.text[copied..]).into_bytes()
    };
    files.iter().map(|(path, file)| (path.clone(), copy(file))).collect()
}

fn points<'a>(file: &'a Text, marks: &Marks) -> Vec<Edit<'a>> {
    let insert = |at: usize, text: String, purpose: Purpose| Edit { file, replaced: at..at, text, purpose };
    let bodies = marks.bodies.iter().filter(|(path, _)| *path == file.path);
    let mut edits: Vec<_> =
        bodies.map(|&(_, at)| insert(at, Marks::declarations(), Purpose::PointDeclarations)).collect();
    for (number, site) in marks.sites.iter().enumerate().filter(|(_, site)| site.expression.file == file.path) {
        let (start, end) = marks.call(number);
        edits.push(insert(site.bytes.start, start, Purpose::Point(number)));
        edits.push(insert(site.bytes.end, end, Purpose::PointEnd(number)));
    }
    edits
}

fn constant<'a>(file: &'a Text, Constant { name, owner, ty, cfg, end }: &Constant) -> Edit<'a> {
    let owned = |separator: &str| owner.as_ref().map(|owner| format!("{owner}{separator}")).unwrap_or_default();
    let (label, path) = (owned(CONSTANT_SEPARATOR), owned("::"));
    let text = format!(" {cfg} static mut {CONSTANT_PREFIX}{label}{name}: {ty} = {path}r#{name};");
    Edit { file, replaced: *end..*end, text, purpose: Purpose::Constant }
}

fn assertion<'a>(file: &'a Text, annotation: &Annotation) -> Option<Edit<'a>> {
    let Place::Statement(_) = annotation.place else { return None };
    let mut text = String::new();
    for (clause, assertion) in annotation.assertions(file).ok()?.iter().enumerate() {
        if annotation::is_checked(assertion) {
            let (marker, names) = (marker_name(file, annotation, clause), passed_names(assertion));
            let list = |item: &dyn Fn(usize) -> String| (0..names.len()).map(item).collect::<Vec<_>>().join(",");
            let (types, parameters) = (list(&|k| format!("T{k}")), list(&|k| format!("_{k}:&T{k}")));
            let arguments = list(&|k| format!("unsafe{{&{}}}", names[k]));
            text += &format!("{{const fn {marker}<{types}>({parameters}){{}}{marker}({arguments});}};");
        }
    }
    let comment = &file.text[annotation.bytes.clone()];
    let is_empty = text.is_empty();
    if let Some((_, last_line)) = comment.rsplit_once('\n') {
        text += &"\n".repeat(comment.matches('\n').count());
        text += &" ".repeat(last_line.chars().count());
    }
    (!is_empty).then(|| Edit { file, replaced: annotation.bytes.clone(), text, purpose: Purpose::Assertion })
}

pub(super) fn marker_name(file: &Text, annotation: &Annotation, clause: usize) -> String {
    format!("{MARKER_PREFIX}{:x}_{}_{clause}", Digest::default().and_path(&file.path).0 as u64, annotation.bytes.start)
}

/// What a marker's arguments refer to. Paths, and variants such as `None`, mean the same anywhere in the function.
pub(super) fn passed_names(assertion: &Assertion) -> Vec<String> {
    let is_variant = |name: &str| name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    assertion.free_names().into_iter().filter(|name| !name.contains("::") && !is_variant(name)).collect()
}
