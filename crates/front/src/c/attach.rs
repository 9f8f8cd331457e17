//! Decides which function each annotation belongs to.
//!
//! A definition is matched by its line in the debug information, so one that a macro names or writes is found too.

use std::sync::Arc;

use contract::Source;
use ir::Diagnostic;
use rustc_hash::FxHashSet;

use super::annotation::{self, Annotation, Place};
use super::declarator::Declarator;
use super::files::Text;
use super::outline::Declaration;
use super::unit::{Definition, Unit};
use super::{DefinitionId, Sources};

/// A place where a function is defined or declared.
pub(super) struct Mention<'a> {
    /// A unit that reads the file.
    pub unit: usize,
    file: &'a Arc<Text>,
    declaration: &'a Declaration,
    /// None if a macro makes the function's name.
    pub declarator: Option<&'a Declarator>,
    pub is_definition: bool,
    annotations: Vec<usize>,
}

/// What there is to say of the annotations in a body.
#[derive(Default)]
pub(super) struct Remarks {
    pub errors: Vec<Diagnostic>,
    pub notes: Vec<Diagnostic>,
}

impl Sources {
    /// The definition first, then the prototypes that its unit reads, then annotated ones that only others read.
    pub(super) fn mentions(&self, id: DefinitionId) -> Vec<Mention<'_>> {
        let (unit, function) = (&self.units[id.unit], self.definition(id));
        let mut mentions: Vec<_> = defining(unit, id.unit, function).into_iter().collect();
        let is_defined_here = !mentions.is_empty();
        let others = self.units.iter().enumerate().filter(|(other, _)| {
            *other != id.unit
                && !function.is_local
                && self.units[*other].files.iter().any(|file| file.has_annotations())
                && self.means(&function.symbol, *other) == Some(id)
        });
        let mut seen = FxHashSet::default();
        for (number, reader) in [(id.unit, unit)].into_iter().chain(others) {
            let is_own = number == id.unit;
            for file in reader.files.iter().filter(|file| is_own || file.has_annotations()) {
                if !seen.insert(Arc::as_ptr(file)) || !file.contains(&function.name) {
                    continue;
                }
                // Behind a `#line`, a definition too can only be found by its name.
                let declarations = file.outline().declarations.iter();
                for declaration in declarations.filter(|found| !found.has_body || is_own && !is_defined_here) {
                    if let Some(declarator) = declaration.named(&function.name) {
                        let annotations = declaration.annotations_before(declarator.offset, file);
                        let declarator = Some(declarator);
                        mentions.push(Mention {
                            unit: number,
                            file,
                            declaration,
                            declarator,
                            is_definition: false,
                            annotations,
                        });
                    }
                }
            }
        }
        mentions
    }

    /// The prototypes of a function that no file defines, in the files that these units read.
    pub(super) fn prototypes(&self, name: &str, units: &[usize]) -> Vec<Mention<'_>> {
        let mut seen = FxHashSet::default();
        let files = units.iter().flat_map(|&unit| self.units[unit].files.iter().map(move |file| (unit, file)));
        let mut mentions = Vec::new();
        for (unit, file) in files.filter(|(_, file)| seen.insert(Arc::as_ptr(file)) && file.contains(name)) {
            for declaration in file.outline().declarations.iter().filter(|found| !found.has_body) {
                let Some(named) = declaration.named(name) else { continue };
                let (declarator, annotations) = (Some(named), declaration.annotations_before(named.offset, file));
                mentions.push(Mention { unit, file, declaration, declarator, is_definition: false, annotations });
            }
        }
        mentions
    }

    pub(super) fn is_compiled(&self, mention: &Mention) -> bool {
        mention.is_definition
            || self.units[mention.unit].compiles(mention.file, mention.declaration.region, &self.tools)
    }

    /// The contract comments of a function, in which its parameters have the names of its definition.
    pub(super) fn contract_sources(&self, mentions: &[Mention], parameters: &[&str]) -> Vec<Source> {
        let mut seen = FxHashSet::default();
        let mut sources = Vec::new();
        for mention @ Mention { unit, file, .. } in mentions {
            for &number in &mention.annotations {
                let annotation = &file.outline().annotations[number];
                if self.is_compiled(mention)
                    && self.units[*unit].compiles(file, annotation.region, &self.tools)
                    && seen.insert((Arc::as_ptr(file), number))
                {
                    let Source { text, position } = annotation.source(file);
                    sources.push(Source { text: annotation::renamed(&text, &mention.renamings(parameters)), position });
                }
            }
        }
        sources
    }

    pub(super) fn body_remarks(&self, unit: &Unit, file: &Text, name: &str) -> Remarks {
        let mut remarks = Remarks::default();
        for (number, annotation) in file.outline().annotations.iter().enumerate() {
            if annotation.place == Place::Outside || !is_inside(annotation, unit, file, name) {
                continue;
            }
            let mut rejections = unit.index.rejections.iter();
            let rejection = rejections.find(|found| found.site.annotation == number && found.site.file == file.path);
            let (list, found) = match (rejection, annotation.assertions(file)) {
                (Some(rejection), _) => (&mut remarks.errors, vec![rejection.diagnostic(annotation, file)]),
                (None, Err(error)) => (&mut remarks.errors, vec![error]),
                (None, Ok(assertions)) => (&mut remarks.notes, assertions.iter().filter_map(|a| a.note()).collect()),
            };
            if !found.is_empty() && unit.compiles(file, annotation.region, &self.tools) {
                list.extend(found);
            }
        }
        remarks
    }

    /// A note for each annotation outside functions that is the contract of none.
    pub(super) fn stray_annotations(&self) -> Vec<Diagnostic> {
        let mut seen = FxHashSet::default();
        let mut notes = Vec::new();
        let files = self.chosen_units().flat_map(|(_, unit)| &unit.files);
        for file in files.filter(|file| file.has_annotations() && seen.insert(Arc::as_ptr(file))) {
            let readers = || self.chosen_units().filter(|(_, unit)| unit.file(&file.path).is_some());
            let mut attached = FxHashSet::default();
            for declaration in &file.outline().declarations {
                let last = declaration.declarators.last();
                attached.extend(last.into_iter().flat_map(|last| declaration.annotations_before(last.offset, file)));
            }
            for (number, annotation) in file.outline().annotations.iter().enumerate() {
                let is_taken = |(id, unit): (usize, &Unit)| {
                    let mut mentions = unit.functions_in(file).filter_map(|function| defining(unit, id, function));
                    mentions.any(|mention| mention.annotations.contains(&number))
                };
                if annotation.place == Place::Outside
                    && !attached.contains(&number)
                    && !readers().any(is_taken)
                    && readers().any(|(_, unit)| unit.compiles(file, annotation.region, &self.tools))
                {
                    let note = Diagnostic::new("this annotation belongs to no function, and was passed over")
                        .at(file.position(annotation.line, annotation.column))
                        .help("a contract goes directly above a function's definition or prototype");
                    notes.push(note);
                }
            }
        }
        notes
    }
}

/// Where a function's definition stands.
fn defining<'a>(unit: &'a Unit, number: usize, function: &Definition) -> Option<Mention<'a>> {
    let file = unit.file(function.users_file.as_ref()?)?;
    let outline = file.outline();
    let on_its_line = || outline.declarations.iter().filter(|found| found.lines.contains(&function.line));
    let declaration = (on_its_line().filter(|found| found.named(&function.name).is_some()))
        .min_by_key(|found| !found.has_body)
        .or_else(|| on_its_line().next_back())?;
    let declarator = declaration.named(&function.name);
    let mut annotations = declaration.annotations_before(declarator.map_or(usize::MAX, |found| found.offset), file);
    // A macro that writes a whole function needs no semicolon, and so seems to be part of the next declaration.
    annotations.retain(|&annotation| {
        let line = outline.annotations[annotation].line;
        let between = line.max(*declaration.lines.start())..function.line;
        line <= function.line && !unit.functions_in(file).any(|other| between.contains(&other.line))
    });
    Some(Mention { unit: number, file, declaration, declarator, is_definition: true, annotations })
}

/// Whether an annotation that is in some body is in that of the function of this name.
fn is_inside(annotation: &Annotation, unit: &Unit, file: &Text, name: &str) -> bool {
    let declarations = &file.outline().declarations;
    let before = &declarations[..declarations.partition_point(|found| found.end < annotation.bytes.start)];
    before.last().is_some_and(|declaration| {
        let here: Vec<_> = unit.functions_in(file).filter(|found| declaration.lines.contains(&found.line)).collect();
        let is_named = |function: &Definition| declaration.named(&function.name).is_some();
        let any_named = here.iter().any(|function| is_named(function));
        here.iter().any(|function| function.name == name && (is_named(function) || !any_named))
            || here.is_empty() && declaration.named(name).is_some()
    })
}

impl Mention<'_> {
    /// The names that a prototype has for parameters, where the definition's differ, each with the definition's.
    pub fn renamings<'a>(&'a self, parameters: &[&'a str]) -> Vec<(&'a str, &'a str)> {
        let declarator = self.declarator.filter(|found| found.parameters.len() == parameters.len());
        let declared = declarator.filter(|_| !self.is_definition).into_iter().flat_map(|found| &found.parameters);
        let pairs = declared.zip(parameters).filter_map(|(declared, &name)| Some((declared.name.as_deref()?, name)));
        pairs.filter(|(declared, name)| declared != name && !name.is_empty()).collect()
    }
}

impl Declaration {
    fn named(&self, name: &str) -> Option<&Declarator> {
        self.declarators.iter().find(|declarator| declarator.name == name)
    }

    fn annotations_before(&self, offset: usize, file: &Text) -> Vec<usize> {
        let all = &file.outline().annotations;
        self.annotations.iter().copied().filter(|&annotation| all[annotation].bytes.start < offset).collect()
    }
}
