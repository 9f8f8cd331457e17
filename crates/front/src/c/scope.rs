//! A program while it is linked: what the names in its contracts mean, and what its assertions do.

use contract::{Binding, Contract, Scope};
use harness::Refusal;
use ir::{Block, Diagnostic, EntityRef, Func, Function, Op, Program, SourceType, TypeId, Value};
use llvm::Linker;

use super::Sources;
use super::link::Modules;
use super::rewrite::Marker;
use super::unit::Definition;
use crate::MARKER_PREFIX;

pub(super) struct Linking<'a> {
    sources: &'a Sources,
    modules: &'a Modules<'a>,
    linker: Linker<'a>,
    /// The units in which names are looked up, in order.
    units: Vec<usize>,
    subject: Option<Func>,
    /// How many of the program's functions have had their assertions defined.
    visited: usize,
    /// How many of the outside's reads have been named, and how many of its globals typed.
    described: (usize, usize),
    refusal: Option<Refusal>,
    pub notes: Vec<Diagnostic>,
    pub outside_specs: &'a [(String, contract::Source)],
}

impl<'a> Linking<'a> {
    pub fn new(modules: &'a Modules<'a>, is_for_proof: bool) -> Linking<'a> {
        let (sources, mut linker, units) = (modules.sources, Linker::new(modules), vec![modules.home]);
        linker.is_for_proof = is_for_proof;
        Linking {
            sources,
            outside_specs: &[],
            modules,
            linker,
            units,
            subject: None,
            visited: 0,
            described: (0, 0),
            refusal: None,
            notes: Vec::new(),
        }
    }

    pub fn subject(&mut self, definition: &Definition) -> Result<Func, String> {
        let linked = self.linker.function(self.units[0], &definition.symbol);
        self.subject = linked.map_err(|reason| format!("cannot be linked: {reason}"))?;
        self.subject.ok_or_else(|| "is in a file that changed while seamline ran".to_owned())
    }

    pub fn also_look_in(&mut self, units: impl Iterator<Item = usize>) {
        for unit in units {
            if !self.units.contains(&unit) {
                self.units.push(unit);
            }
        }
    }

    /// The first thing that went wrong where it could not be returned.
    pub fn refusal(&mut self) -> Result<(), Refusal> {
        self.refusal.take().map_or(Ok(()), Err)
    }

    /// Gives the markers their meaning in each function that is new. That may link more, which is visited too.
    pub fn define_assertions(&mut self) {
        while self.visited < self.linker.program.functions.len() {
            let function = Func::new(self.visited);
            self.visited += 1;
            self.remark_on_body(function);
            for (block, inst, callee) in marker_calls(&self.linker.program, function) {
                self.define_assertion(function, block, inst, callee);
            }
            // The copies that were made for the markers are no variables of the user's.
            for slot in self.linker.program.functions[function].slots.values_mut() {
                slot.variable.take_if(|variable| variable.name.starts_with("__seamline_"));
            }
        }
        self.describe_outside();
    }

    fn describe_outside(&mut self) {
        let outside = &self.linker.program.outside;
        let (reads, globals) = std::mem::replace(&mut self.described, (outside.reads.len(), outside.globals.len()));
        let untyped = outside.globals[globals..].to_vec();
        self.sources.name_reads(&mut self.linker.program, reads);
        for global in untyped {
            let name = self.linker.program.globals[global].name.clone();
            if let Some(ty) = self.declared_type(&name) {
                self.linker.program.globals[global].variable = Some(ir::Variable { name, ty });
            }
        }
    }

    fn declared_type(&mut self, name: &str) -> Option<TypeId> {
        let sources = self.sources;
        let units = sources.units_of(&self.linker.program, self.modules.home).into_iter().map(|id| &sources.units[id]);
        let mut declaring = units.filter(|unit| unit.files.iter().any(|file| file.contains(name)));
        let module = self.modules.add_probe(declaring.next()?.type_probe(name, &sources.tools)?);
        let probe = self.linker.global(module, super::outside::PROBE).ok()??;
        let program = &self.linker.program;
        match program.types[program.globals[probe].variable.as_ref()?.ty] {
            SourceType::Pointer { pointee, .. } => Some(pointee),
            _ => None,
        }
    }

    fn remark_on_body(&mut self, function: Func) {
        let (sources, program) = (self.sources, &self.linker.program);
        let Function { name, at, .. } = &program.functions[function];
        let Some(position) = program.sources.position(*at) else { return };
        let path = sources.tools.files.canonical(&position.path);
        let is_it = |found: &Definition| found.name == *name && found.users_file.as_ref() == Some(&path);
        let candidates = sources.symbols.get(name).into_iter().flatten().map(|id| id.unit);
        let mut units = [self.units[0]].into_iter().chain(candidates).map(|unit| &sources.units[unit]);
        let Some(unit) = units.find(|unit| unit.index.definitions.iter().any(is_it)) else { return };
        // Behind a `#line`, the function is said to be in a file that was never read.
        let file = unit.file(&path).unwrap_or(&unit.files[0]);
        if file.has_annotations() {
            let remarks = sources.body_remarks(unit, file, name);
            if Some(function) == self.subject {
                remarks.notes.into_iter().for_each(|note| self.note(note));
            }
            remarks.errors.into_iter().for_each(|error| self.report(function, error));
        }
    }

    /// Each call gets a function of its own, since a file that is included twice may give a name two types.
    fn define_assertion(&mut self, caller: Func, block: Block, inst: usize, marker: Func) {
        let symbol = &self.linker.program.functions[marker].name;
        let signature = self.linker.program.functions[marker].signature.clone();
        let mut markers = (self.sources.units.iter().enumerate())
            .flat_map(|(number, unit)| unit.index.markers.iter().map(move |marker| (number, marker)));
        let Some((unit, marker)) = markers.find(|(_, marker)| marker.symbol == *symbol) else { return };
        let outer = std::mem::replace(&mut self.units, vec![unit]);
        let lowered = self.lower(unit, marker, caller, block, inst);
        self.units = outer;
        let function = lowered.unwrap_or_else(|error| {
            self.report(caller, error);
            let mut nothing = ir::Builder::new("assert", signature);
            nothing.exit(ir::Exit::Return(Vec::new()));
            nothing.finish()
        });
        let functions = &mut self.linker.program.functions;
        let defined = functions.push(function);
        if let Op::Call { callee, .. } = &mut functions[caller].blocks[block].insts[inst].op {
            *callee = defined;
        }
    }

    fn lower(
        &mut self,
        unit: usize,
        marker: &Marker,
        caller: Func,
        block: Block,
        inst: usize,
    ) -> Result<Function, Diagnostic> {
        let changed = || Diagnostic::new(format!("{} changed while seamline ran", marker.site.file.display()));
        let file = self.sources.units[unit].file(&marker.site.file).ok_or_else(changed)?;
        let annotation = file.outline().annotations.get(marker.site.annotation).ok_or_else(changed)?;
        let assertions = annotation.assertions(file)?;
        let assertion = assertions.get(marker.clause).ok_or_else(changed)?;
        let is_subject = Some(caller) == self.subject;
        let mut names = Vec::new();
        for (number, name) in marker.names.iter().cloned().enumerate() {
            let Some(ty) = argument_type(&mut self.linker.program, caller, block, inst, number) else {
                let message = format!("`{name}` has a type that an assertion cannot use");
                return Err(Diagnostic::new(message).at(annotation.position_of(&name, file)));
            };
            names.push((name, ty));
        }
        let purpose = crate::purpose(self.linker.is_for_proof, is_subject);
        let (function, notes) = assertion.lower(self, &names, purpose)?;
        notes.into_iter().filter(|_| is_subject).for_each(|note| self.note(note));
        Ok(function)
    }

    /// A faulty assertion is an error for its own function. For those that call it, it is only missing.
    fn report(&mut self, function: Func, error: Diagnostic) {
        if Some(function) == self.subject {
            self.refusal.get_or_insert(Refusal::Invalid(error));
        } else {
            let name = &self.linker.program.functions[function].name;
            let message = format!("an assertion in `{name}` is not checked: {}", error.message);
            self.note(Diagnostic { message, ..error });
        }
    }

    fn note(&mut self, note: Diagnostic) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn binding_in(&mut self, unit: usize, name: &str) -> Result<Option<Binding>, String> {
        Ok(if let Some(value) = self.linker.enumerator(unit, name) {
            Some(Binding::Constant(value))
        } else if let Some(function) = self.linker.function(unit, name)? {
            Some(Binding::Function(function))
        } else if let Some(global) = self.linker.global(unit, name)?.or_else(|| self.linker.declared_global(unit, name))
        {
            Some(Binding::Global(global))
        } else {
            self.sources.units[unit].macro_named(name, &self.sources.tools).map(|text| Binding::Macro(text.to_owned()))
        })
    }
}

impl Scope for Linking<'_> {
    fn program(&mut self) -> &mut Program {
        &mut self.linker.program
    }

    fn lookup(&mut self, name: &str) -> Option<Binding> {
        let mut units = self.units.clone().into_iter().chain(self.sources.unit_with_private(name, self.units[0]));
        let found = units.find_map(|unit| self.binding_in(unit, name).transpose())?;
        self.define_assertions();
        found
            .map_err(|reason| {
                _ = self
                    .refusal
                    .get_or_insert(Refusal::Skipped(format!("has a contract that cannot be linked: {reason}")))
            })
            .ok()
    }

    fn contract_of(&mut self, undefined: Func) -> Result<Contract, Diagnostic> {
        let (sources, program) = (self.sources, &mut self.linker.program);
        let mentions =
            sources.prototypes(&program.functions[undefined].name, &sources.units_of(program, self.modules.home));
        let mut contract = crate::outside_contract(self.outside_specs, &program.functions[undefined].name)?;
        let Some(prototype) = &mut program.functions[undefined].prototype else { return Ok(contract) };
        let count = prototype.parameters.len();
        let declarators = mentions.iter().rev().filter_map(|mention| mention.declarator);
        for declarator in declarators.filter(|declarator| declarator.parameters.len() == count) {
            for (parameter, declared) in prototype.parameters.iter_mut().zip(&declarator.parameters) {
                declared.name.iter().for_each(|name| parameter.name.clone_from(name));
            }
        }
        let names: Vec<&str> = prototype.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        sources.contract_sources(&mentions, &names).iter().try_for_each(|source| contract.add(source))?;
        if !contract.is_empty() {
            self.also_look_in(mentions.iter().map(|mention| mention.unit));
        }
        Ok(contract)
    }

    fn is_declared_in_acsl(&mut self, name: &str) -> bool {
        let mut files = self.units.iter().flat_map(|&unit| &self.sources.units[unit].files);
        files.any(|file| file.acsl_names().iter().any(|declared| declared == name))
    }

    fn is_never_written(&mut self, global: ir::Global) -> bool {
        self.linker.is_never_written(global)
    }

    fn type_named(&mut self, name: &str) -> Option<TypeId> {
        self.units.iter().find_map(|&unit| self.linker.type_named(unit, name))
    }
}

fn marker_calls(program: &Program, function: Func) -> Vec<(Block, usize, Func)> {
    let mut calls = Vec::new();
    for (block, data) in &program.functions[function].blocks {
        for (number, inst) in data.insts.iter().enumerate() {
            if let Op::Call { callee, .. } = inst.op
                && program.functions[callee].name.starts_with(MARKER_PREFIX)
            {
                calls.push((block, number, callee));
            }
        }
    }
    calls
}

/// The type that an argument of a marker points to. Each is loaded from a variable that was declared for it.
fn argument_type(program: &mut Program, caller: Func, block: Block, inst: usize, number: usize) -> Option<TypeId> {
    let function = &mut program.functions[caller];
    let origin = |value: Value| function.insts().find(|inst| inst.results == [value]).map(|inst| &inst.op);
    let Op::Call { arguments, .. } = &function.blocks[block].insts[inst].op else { return None };
    let &Op::Load { address } = origin(*arguments.get(number)?)? else { return None };
    let &Op::SlotAddress(slot) = origin(address)? else { return None };
    let pointer = function.slots[slot].variable.as_ref()?.ty;
    let SourceType::Pointer { pointee, .. } = program.types[pointer] else { return None };
    if program.types[pointee] != SourceType::Function {
        return Some(pointee);
    }
    // A function's name stands for the pointer to it, so the variable itself is passed.
    if let Op::Call { arguments, .. } = &mut function.blocks[block].insts[inst].op {
        arguments[number] = address;
    }
    Some(pointer)
}
