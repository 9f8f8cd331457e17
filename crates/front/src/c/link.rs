//! Finds the definition that a symbol means, and links a function into a subject.

use std::cell::RefCell;
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;
use std::sync::Arc;

use contract::{Contract, Scope};
use harness::Refusal;
use ir::{Extent, Func, SourceType};
use llvm::{Library, Module};

use super::attach::Mention;
use super::scope::Linking;
use super::{DefinitionId, Sources, annotation, flags, prelude};
use crate::{Built, Harness, Options};

impl Sources {
    pub fn link<T: Built>(&self, id: DefinitionId, options: Options, build: impl Harness<T>) -> Result<T, Refusal> {
        self.link_from(&Modules::new(self, id.unit), id, options, build)
    }

    pub(super) fn link_from<T: Built>(
        &self,
        modules: &Modules,
        id: DefinitionId,
        options: Options,
        build: impl Harness<T>,
    ) -> Result<T, Refusal> {
        let Options { specs, given, earlier, earlier_calls, .. } = options;
        let mut linking = Linking::new(modules, T::IS_PROOF);
        linking.outside_specs = options.outside_specs;
        let function = linking.subject(self.definition(id)).map_err(Refusal::Skipped)?;
        let prototype = linking.program().functions[function].prototype.clone();
        let parameters: Vec<_> = prototype.iter().flat_map(|p| &p.parameters).map(|p| p.name.as_str()).collect();
        let mentions = self.mentions(id);
        linking.also_look_in(mentions.iter().map(|mention| mention.unit));
        let mut contract = Contract::default();
        for source in self.contract_sources(&mentions, &parameters).iter().chain(specs) {
            contract.add(source).map_err(Refusal::Invalid)?;
        }
        self.declare_extents(&mut linking, function, &mentions, &parameters);
        linking.define_assertions();
        linking.refusal()?;
        let request = harness::Request {
            name: &self.definition(id).name,
            function,
            contract: &contract,
            given,
            earlier,
            earlier_calls,
        };
        let built = build(&mut linking, request);
        if let Some(trouble) = self.tools.trouble.get() {
            return Err(Refusal::Invalid(trouble.clone()));
        }
        linking.refusal()?;
        let mut built = built?;
        let (program, notes) = built.parts();
        notes.extend(linking.notes);
        for file in program.sources.files.values_mut().filter(|file| file.text.is_none()) {
            file.path = self.tools.files.canonical(&file.path);
        }
        Ok(built)
    }

    /// Each parameter takes the first extent that the definition or a prototype gives it.
    fn declare_extents(&self, linking: &mut Linking, function: Func, mentions: &[Mention], names: &[&str]) {
        for mention in mentions {
            let Some(declarator) = mention.declarator.filter(|found| found.parameters.len() == names.len()) else {
                continue;
            };
            for (number, declared) in declarator.parameters.iter().enumerate() {
                let program = linking.program();
                let Some(prototype) = &program.functions[function].prototype else { return };
                let parameter = &prototype.parameters[number];
                let is_pointer = matches!(program.types[parameter.ty], SourceType::Pointer { .. });
                if !is_pointer || parameter.declared_extent.is_some() {
                    continue;
                }
                let extent = match (&declared.extent, &declared.type_name) {
                    (Some(text), _) => Some(extent(annotation::renamed(text, &mention.renamings(names)))),
                    (None, Some(name)) => linking.type_named(name).and_then(|ty| match linking.program().types[ty] {
                        SourceType::Array { length, .. } => length.map(Extent::Fixed),
                        _ => None,
                    }),
                    (None, None) => None,
                };
                if extent.is_some()
                    && self.is_compiled(mention)
                    && let Some(prototype) = &mut linking.program().functions[function].prototype
                {
                    prototype.parameters[number].declared_extent = extent;
                }
            }
        }
    }

    /// The definition that `symbol` means in a unit: its own static one, or else an external one.
    pub(super) fn means(&self, symbol: &str, from: usize) -> Option<DefinitionId> {
        let visible = self.symbols.get(symbol)?.iter().filter(|id| id.unit == from || !self.definition(**id).is_local);
        visible.copied().min_by_key(|&id| self.preference(id, from))
    }

    /// The nearest unit with a static function of this name, for a contract that has nothing else to mean.
    pub(super) fn unit_with_private(&self, name: &str, from: usize) -> Option<usize> {
        self.symbols.get(name)?.iter().min_by_key(|&&id| self.preference(id, from)).map(|id| id.unit)
    }

    /// As with a real linker, a strong definition replaces a weak one even in the weak one's own unit.
    fn preference(&self, id: DefinitionId, from: usize) -> impl Ord {
        let distance = super::distance(&self.units[from].job.source, &self.units[id.unit].job.source);
        (self.definition(id).is_weak, distance, id.unit)
    }
}

fn extent(text: String) -> Extent {
    match text.trim_end_matches(['u', 'U', 'l', 'L']).parse() {
        Ok(length) if !text.starts_with('0') => Extent::Fixed(length),
        _ => Extent::Expression(text),
    }
}

/// The modules that one subject sees: the units by their indices, then the prelude for its own unit's target, then
/// those that were made to learn a type.
pub(super) struct Modules<'a> {
    pub sources: &'a Sources,
    pub home: usize,
    probes: RefCell<Vec<Arc<Module>>>,
    /// Those of the units that were asked for or replaced.
    units: RefCell<BTreeMap<usize, Arc<Module>>>,
}

impl<'a> Modules<'a> {
    pub fn new(sources: &'a Sources, home: usize) -> Modules<'a> {
        Modules { sources, home, probes: RefCell::default(), units: RefCell::default() }
    }

    pub fn units_read(&self) -> Vec<usize> {
        self.units.borrow().keys().copied().collect()
    }

    pub fn replace(&mut self, unit: usize, module: Arc<Module>) {
        self.units.get_mut().insert(unit, module);
    }

    pub fn add_probe(&self, module: Arc<Module>) -> usize {
        let mut probes = self.probes.borrow_mut();
        probes.push(module);
        self.sources.units.len() + probes.len()
    }
}

impl Library for Modules<'_> {
    fn module(&self, id: usize) -> Result<Arc<Module>, String> {
        let Sources { tools, units, prelude, .. } = self.sources;
        if let Some(probe) = id.checked_sub(units.len() + 1) {
            return Ok(self.probes.borrow()[probe].clone());
        }
        let Some(unit) = units.get(id) else { return prelude.module(&units[self.home], tools) };
        Ok(match self.units.borrow_mut().entry(id) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(unit.module(tools)?).clone(),
        })
    }

    fn find(&self, symbol: &str, from: usize) -> Option<usize> {
        let prelude = self.sources.units.len();
        let in_prelude = || self.sources.prelude.defines(symbol).then_some(prelude);
        if from == prelude {
            return in_prelude();
        }
        if from > prelude {
            return None;
        }
        self.sources.means(symbol, from).map(|id| id.unit).or_else(in_prelude)
    }

    fn mentioning(&self, symbol: &str) -> Vec<usize> {
        let mentions = |bytes: &[u8]| bytes.windows(symbol.len().max(1)).any(|part| part == symbol.as_bytes());
        let units = self.sources.units.iter().enumerate();
        units.filter(|(_, unit)| unit.files.first().is_some_and(|file| mentions(&file.bytes))).map(|it| it.0).collect()
    }

    fn wraps(&self, module: usize) -> bool {
        self.sources.units.get(module).is_none_or(|unit| flags::wraps(&unit.job.flags))
    }

    /// A vendor's headers are often given with `-isystem`, and declare the very functions that reach the hardware.
    fn is_standard(&self, path: &Path) -> bool {
        let is_beside_libc = || path.ancestors().skip(1).take(3).any(|folder| folder.join("stdio.h").exists());
        !self.is_users(path) && (super::headers::is_of_library(path) || is_beside_libc())
    }

    fn is_users(&self, path: &Path) -> bool {
        !path.ends_with(prelude::LABEL)
            && !self.sources.system_headers.contains(&self.sources.tools.files.canonical(path))
    }
}
