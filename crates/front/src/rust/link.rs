//! Links a function into a subject: its contract, what the names in that mean, and what its assertions do.

use contract::{Binding, Contract, Scope, Source};
use harness::Refusal;
use ir::{Diagnostic, EntityRef, Func, Function, GlobalData, Program, SourceType, Type, TypeId};
use llvm::{Definition, Linker};

use super::annotation::{Annotation, Place};
use super::build::{Build, Entry};
use super::files::Text;
use super::foreign;
use super::resolve::{Meaning, Site};
use super::rewrite::{self, CONSTANT_PREFIX, Purpose};
use super::unit::Role;
use crate::{Built, Harness, MARKER_PREFIX, Options};

struct Linking<'a> {
    outside_specs: &'a [(String, contract::Source)],
    build: &'a Build,
    linker: Linker<'a>,
    /// Where names are looked up.
    site: Site<'a>,
    /// The subject's own site.
    home: Site<'a>,
    /// How many of the program's functions have been searched for assertions.
    visited: usize,
    refusal: Option<Refusal>,
    notes: Vec<Diagnostic>,
}

pub(super) fn link<T: Built>(
    build: &Build,
    entry: &Entry,
    options: Options,
    harness: impl Harness<T>,
) -> Result<T, Refusal> {
    let Options { specs, given, earlier, earlier_calls, .. } = options;
    let (unit, definition) = definition(build, entry)?;
    let mut linker = Linker::new(build);
    linker.is_for_proof = T::IS_PROOF;
    let linked = linker.function(unit, &definition.symbol).map_err(unlinked)?;
    let (function, written) = linked.zip(build.written(definition)).ok_or_else(|| unlinked("it has gone".into()))?;
    let (file, crate_name) = (written.file, &written.name.crate_name);
    let site = Site { build, unit, crate_name, file, function: &file.outline.functions[written.function] };
    let mut contract = Contract::default();
    for source in contract_sources(file, written.function).chain(specs.iter().cloned()) {
        contract.add(&source).map_err(Refusal::Invalid)?;
    }
    let mut linking = Linking {
        build,
        linker,
        site,
        outside_specs: options.outside_specs,
        home: site,
        visited: 0,
        refusal: None,
        notes: Vec::new(),
    };
    linking.define_assertions();
    linking.refusal.take().map_or(Ok(()), Err)?;
    let request = harness::Request { name: &entry.name, function, contract: &contract, given, earlier, earlier_calls };
    let built = harness(&mut linking, request);
    let mut built = linking.refusal.map_or(built, Err)?;
    let (program, notes) = built.parts();
    notes.extend(linking.notes);
    for file in program.sources.files.values_mut().filter(|file| file.text.is_none()) {
        file.path = build.canonical(&file.path);
    }
    Ok(built)
}

/// The places of the functions that an entry can reach, itself included.
pub(super) fn reached(build: &Build, entry: &Entry) -> Result<Vec<ir::Position>, Refusal> {
    let (unit, definition) = definition(build, entry)?;
    let mut linker = Linker::new(build);
    linker.function(unit, &definition.symbol).map_err(unlinked)?;
    Ok(linker.program.functions.values().filter_map(|function| linker.program.sources.position(function.at)).collect())
}

fn definition<'a>(build: &'a Build, entry: &Entry) -> Result<(usize, &'a Definition), Refusal> {
    let (unit, number) = entry.code.clone().map_err(Refusal::Skipped)?;
    Ok((unit, &build.units[unit].index().map_err(unlinked)?.definitions[number]))
}

fn unlinked(reason: String) -> Refusal {
    Refusal::Skipped(format!("cannot be linked: {reason}"))
}

fn contract_sources(file: &Text, function: usize) -> impl Iterator<Item = Source> {
    let above = file.outline.annotations.iter().filter(move |found| found.place == Place::Above(function));
    above.map(|annotation| annotation.source(file))
}

impl<'a> Linking<'a> {
    /// Gives each new marker its meaning. That may link more, which is visited too.
    fn define_assertions(&mut self) {
        while self.visited < self.linker.program.functions.len() {
            let function = Func::new(self.visited);
            self.visited += 1;
            if self.linker.program.functions[function].name.contains(MARKER_PREFIX) {
                self.define_assertion(function);
            } else {
                self.remark_on_body(function);
            }
        }
    }

    /// Tells of the annotations in a body that have no marker.
    fn remark_on_body(&mut self, function: Func) -> Option<()> {
        let program = &self.linker.program;
        let Function { name, at, .. } = &program.functions[function];
        let position = program.sources.position(*at)?;
        let file = self.build.file(&position.path).filter(|file| !file.outline.annotations.is_empty())?;
        let path = super::unit::without_arguments(name);
        let (parent, item) = path.rsplit_once("::").unwrap_or(("", &path));
        let index = file.function_at(position.line, item, parent)?;
        let site = Site { file, function: &file.outline.functions[index], ..self.site };
        let inside = [Place::Statement(index), Place::Expression(index)];
        for annotation in file.outline.annotations.iter().filter(|found| inside.contains(&found.place)) {
            match self.rejection(file, annotation).map_or_else(|| annotation.assertions(file), Err) {
                Err(error) => self.report(site, error),
                Ok(_) if self.build.found_late.contains(&file.path) => {
                    let note = Diagnostic::new("this assertion is not checked, since no plain `mod` names its file");
                    self.note(note.at(file.position(annotation.bytes.start)));
                }
                Ok(assertions) if self.is_home(site) => {
                    assertions.iter().filter_map(|assertion| assertion.note()).for_each(|note| self.note(note));
                }
                Ok(_) => {}
            }
        }
        Some(())
    }

    fn rejection(&self, file: &Text, annotation: &Annotation) -> Option<Diagnostic> {
        let place = (&file.path, annotation.bytes.start, Purpose::Assertion);
        let rejection =
            self.build.rejections.iter().find(|found| (&found.file, found.offset, found.purpose) == place)?;
        let error =
            Diagnostic::new(format!("this assertion cannot be compiled where it stands: {}", rejection.message));
        let help = "put it where a `let` could be, and use only names that can be borrowed there";
        Some(error.at(file.position(annotation.bytes.start)).help(help))
    }

    /// An instance of a marker is as good as a function of its own for each assertion and each list of types.
    fn define_assertion(&mut self, marker: Func) -> Option<()> {
        let program = &self.linker.program;
        let Function { name, prototype, .. } = &program.functions[marker];
        let item = name[name.find(MARKER_PREFIX)?..].split('<').next()?;
        let (unit, definition) = self.build.marker(item)?;
        let file = self.build.file(definition.file.as_ref()?)?;
        let clause: usize = item.rsplit('_').next()?.parse().ok()?;
        let annotation =
            file.outline.annotations.iter().find(|found| rewrite::marker_name(file, found, clause) == item)?;
        let Place::Statement(function) = annotation.place else { return None };
        let crate_name = &definition.rust.as_ref()?.crate_name;
        let site = Site { build: self.build, unit, crate_name, file, function: &file.outline.functions[function] };
        let assertion = annotation.assertions(file).ok()?.into_iter().nth(clause)?;
        let referent = |parameter: &ir::Parameter| match program.types[parameter.ty] {
            SourceType::Reference { pointee, .. } => Some(pointee),
            _ => None,
        };
        let types: Option<Vec<_>> =
            prototype.as_ref().and_then(|found| found.parameters.iter().map(referent).collect());
        let lowered = match types {
            Some(types) => {
                let names: Vec<_> = rewrite::passed_names(&assertion).into_iter().zip(types).collect();
                let outer = std::mem::replace(&mut self.site, site);
                let purpose = crate::purpose(self.linker.is_for_proof, self.is_home(site));
                let lowered = assertion.lower(self, &names, purpose);
                self.site = outer;
                lowered
            }
            None => Err(Diagnostic::new("a name here has a type that an assertion cannot use")
                .at(file.position(annotation.bytes.start))),
        };
        match lowered {
            Ok((function, notes)) => {
                self.linker.program.functions[marker] = function;
                let is_home = self.is_home(site);
                notes.into_iter().filter(|_| is_home).for_each(|note| self.note(note));
            }
            Err(error) => self.report(site, error),
        }
        Some(())
    }

    fn is_home(&self, site: Site) -> bool {
        std::ptr::eq(site.function, self.home.function)
    }

    /// A faulty assertion is an error for its own function. For those that call it, it is only missing.
    fn report(&mut self, site: Site, error: Diagnostic) {
        if self.is_home(site) {
            self.refusal.get_or_insert(Refusal::Invalid(error));
        } else {
            let name = site.function.name.as_deref().unwrap_or("a macro");
            let message = format!("an assertion in `{name}` is not checked: {}", error.message);
            self.note(Diagnostic { message, ..error });
        }
    }

    fn note(&mut self, note: Diagnostic) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn binding(&mut self, unit: usize, definition: &Definition) -> Result<Option<Binding>, String> {
        if definition.is_function {
            return Ok(self.linker.function(unit, &definition.symbol)?.map(Binding::Function));
        }
        let Some(global) = self.linker.global(unit, &definition.symbol)? else { return Ok(None) };
        let program = &mut self.linker.program;
        if !definition.symbol.contains(CONSTANT_PREFIX) {
            return Ok(Some(Binding::Global(global)));
        }
        program.globals[global].constant = true;
        Ok(Some(number_in(&program.globals[global], program).unwrap_or(Binding::Global(global))))
    }

    fn variant(&mut self, name: &str) -> Option<Binding> {
        let name = self.site.without_self(name);
        let (owner, name) = name.rsplit_once("::")?;
        let ty = self.type_named(owner)?;
        let SourceType::Enum { variants, .. } = &self.linker.program.types[ty] else { return None };
        variants.iter().find(|(variant, _)| variant == name).map(|&(_, value)| Binding::Constant(value))
    }
}

/// The value of a constant that is a number, as a literal, so that it can bound an input.
fn number_in(global: &GlobalData, program: &Program) -> Option<Binding> {
    let mut bytes = [0; 16];
    bytes.get_mut(..global.bytes.len())?.copy_from_slice(&global.bytes);
    let bits = u128::from_le_bytes(bytes);
    match program.types[global.variable.as_ref()?.ty] {
        SourceType::Int { bits: width, signed: true, .. } => Some(Binding::Constant(Type::Int(width).signed(bits))),
        SourceType::Int { .. } => bits.try_into().ok().map(Binding::Constant),
        SourceType::Float(ty) if ty.float(bits).is_finite() => Some(Binding::Macro(format!("({:?})", ty.float(bits)))),
        _ => None,
    }
}

impl Scope for Linking<'_> {
    fn program(&mut self) -> &mut Program {
        &mut self.linker.program
    }

    fn lookup(&mut self, name: &str) -> Option<Binding> {
        let (unit, definition) = match self.site.resolve(name) {
            Some(Meaning::Defined(unit, definition)) => (unit, definition),
            Some(Meaning::Standard(path)) => {
                let is_constant = !path.rsplit("::").next()?.contains(char::is_lowercase);
                return is_constant.then_some(Binding::Macro(path));
            }
            None => return self.variant(name),
        };
        let found = self.binding(unit, definition);
        self.define_assertions();
        found.unwrap_or_else(|reason| {
            self.refusal.get_or_insert(Refusal::Skipped(format!("has a contract that cannot be linked: {reason}")));
            None
        })
    }

    fn is_never_written(&mut self, global: ir::Global) -> bool {
        self.linker.is_never_written(global)
    }

    fn type_named(&mut self, name: &str) -> Option<TypeId> {
        let name = self.site.without_self(name);
        self.linker.type_named(self.site.unit, name.rsplit("::").next()?)
    }

    fn contract_of(&mut self, undefined: Func) -> Result<Contract, Diagnostic> {
        let mut contract = crate::outside_contract(self.outside_specs, &self.linker.program.functions[undefined].name)?;
        let declarations = foreign::declarations(self.build, &self.linker.program.functions[undefined].name);
        let has_contract = |&&(file, index): &&(&Text, usize)| contract_sources(file, index).next().is_some();
        let Some(&(file, index)) = declarations.iter().find(has_contract).or(declarations.first()) else {
            return Ok(contract);
        };
        let is_reader =
            |&at: &usize| self.build.units[at].sources.iter().any(|path| self.build.canonical(path) == file.path);
        let unit =
            [self.home.unit].into_iter().chain(0..self.build.units.len()).find(is_reader).unwrap_or(self.home.unit);
        let (crate_name, function) = (&self.build.units[unit].name, &file.outline.functions[index]);
        // The contract is checked next, and the subject's own has been.
        self.site = Site { build: self.build, unit, crate_name, file, function };
        let declared = &function.declared;
        let written = declared.parameters.iter().map(|(_, ty)| ty).chain([&declared.result]);
        let named: Vec<_> = written.map(|ty| self.type_named(foreign::core_name(ty))).collect();
        let Program { functions, types, .. } = &mut self.linker.program;
        if let Some(prototype) = &mut functions[undefined].prototype {
            foreign::refine(prototype, declared, &named, types);
        }
        contract_sources(file, index).try_for_each(|source| contract.add(&source))?;
        Ok(contract)
    }
}

impl Build {
    /// Some instance of the marker of this name, with its unit.
    fn marker(&self, item: &str) -> Option<(usize, &Definition)> {
        let mut members = self.units.iter().enumerate().filter(|(_, unit)| unit.role != Role::Dependency);
        let is_it = |found: &&Definition| found.rust.as_ref().is_some_and(|name| name.item == item);
        members.find_map(|(number, unit)| Some((number, unit.index().ok()?.definitions.iter().find(is_it)?)))
    }
}
