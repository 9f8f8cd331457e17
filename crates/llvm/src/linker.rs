//! Builds a program out of what some functions reach, across modules.

use std::path::Path;
use std::sync::Arc;

use ir::{FaultId, FaultKind, Func, Function, Global, Program, Signature, TypeId};
use rustc_hash::FxHashMap;

use crate::debug::{DebugInfo, Translated, Unit};
use crate::globals::Globals;
use crate::module::{Item, ItemKind, Linkage};
use crate::{Module, Result, lower};

/// Imports functions and globals into `program`, each once, with all that they reach.
pub struct Linker<'a> {
    pub program: Program,
    /// For a proof, new memory holds anything, so what zeroes it has to say so.
    pub is_for_proof: bool,
    pub(crate) library: &'a dyn Library,
    pub(crate) globals: Globals,
    pub(crate) rust_sources: lower::Sources,
    /// Whether the project computes each volatile global that was asked about.
    pub(crate) computed: FxHashMap<Global, bool>,
    units: FxHashMap<usize, Unit>,
    translated: FxHashMap<usize, Translated>,
    /// Rust's `expect` is imported once for each message.
    functions: FxHashMap<((usize, usize), Option<String>), Func>,
    /// Functions that no module defines.
    externals: FxHashMap<(String, Signature), Func>,
    faults: FxHashMap<(FaultKind, String), FaultId>,
    pending: Vec<(Func, Pending)>,
}

/// The modules that can be linked, by number.
pub trait Library {
    fn module(&self, id: usize) -> Result<Arc<Module>, String>;

    /// The module whose definition of a symbol the module `from` would be linked with.
    fn find(&self, symbol: &str, from: usize) -> Option<usize>;

    fn is_users(&self, path: &Path) -> bool;

    /// The column in a file of the user's for one in the copy of it that was compiled.
    fn column(&self, _path: &Path, _line: u32, column: u32) -> u32 {
        column
    }

    /// The modules that may write an external variable.
    fn mentioning(&self, _symbol: &str) -> Vec<usize> {
        Vec::new()
    }

    /// Whether a header is that of an installed library, whose functions compute their results and ask no device.
    fn is_standard(&self, path: &Path) -> bool {
        !self.is_users(path)
    }

    /// Whether a Rust crate is the user's, so that the private fields of its types can be inputs. It need not say so of
    /// one that has a function in the module at hand.
    fn is_users_crate(&self, _name: &str) -> bool {
        false
    }

    /// Whether signed arithmetic wraps in this module, as under `-fwrapv`. The text does not say, and newer versions
    /// of clang check for overflow even then.
    fn wraps(&self, _module: usize) -> bool {
        false
    }
}

/// A definition, in the module that has it.
pub(crate) struct Defined {
    pub unit: Unit,
    pub index: usize,
}

/// A function that has an id but no body yet.
enum Pending {
    Defined(Defined, Option<String>),
    /// It gets a body if it is part of the C library.
    External(Unit),
}

impl Defined {
    pub fn item(&self) -> &Item {
        &self.unit.module.items[self.index]
    }

    pub fn key(&self) -> (usize, usize) {
        (self.unit.id, self.index)
    }
}

impl<'a> Linker<'a> {
    pub fn new(library: &'a dyn Library) -> Linker<'a> {
        Linker {
            program: Program::default(),
            is_for_proof: false,
            library,
            globals: Globals::default(),
            rust_sources: lower::Sources::default(),
            computed: FxHashMap::default(),
            units: FxHashMap::default(),
            translated: FxHashMap::default(),
            functions: FxHashMap::default(),
            externals: FxHashMap::default(),
            faults: FxHashMap::default(),
            pending: Vec::new(),
        }
    }

    /// The function of this name in `module`, else in the library, else in libm.
    pub fn function(&mut self, module: usize, name: &str) -> Result<Option<Func>, String> {
        let unit = self.unit(module)?;
        let function = match self.look_up(&unit, name).map_err(|reason| explain(name, &reason))? {
            Some(defined) if defined.item().kind != ItemKind::Function => None,
            Some(defined) => Some(self.import_function(defined).map_err(|reason| explain(name, &reason))?),
            None => lower::libm_prototype(name, &mut self.program.types).map(|(signature, prototype)| {
                let function = self.external(&unit, name, signature);
                self.program.functions[function].prototype = Some(prototype);
                function
            }),
        };
        self.lower_pending();
        Ok(function)
    }

    /// The variable of this name in `module`, else in the library.
    pub fn global(&mut self, module: usize, name: &str) -> Result<Option<Global>, String> {
        let unit = self.unit(module)?;
        let defined = self.look_up(&unit, name).map_err(|reason| explain(name, &reason))?;
        let variable = defined.filter(|defined| defined.item().kind == ItemKind::Variable);
        let global = variable.map(|defined| self.import_global(&defined)).transpose();
        self.lower_pending();
        global.map_err(|reason| explain(name, &reason))
    }

    /// The value of an enumeration constant, if the module's code uses its type.
    pub fn enumerator(&mut self, module: usize, name: &str) -> Option<i128> {
        let unit = self.unit(module).ok()?;
        unit.module.nodes_named(name).iter().find(|node| node.kind == "DIEnumerator")?.number("value")
    }

    /// A type that the module's code uses, by a typedef's name or by a tag as in `struct point`.
    pub fn type_named(&mut self, module: usize, name: &str) -> Option<TypeId> {
        let unit = self.unit(module).ok()?;
        self.debug(&unit).type_named(name)
    }

    /// The definition that a module's use of a symbol refers to.
    pub(crate) fn resolve(&mut self, from: &Unit, symbol: &str) -> Result<Option<Defined>> {
        let own = from.module.defined(symbol);
        let is_final = own.is_some_and(|index| from.module.items[index].linkage != Linkage::Weak);
        if !is_final
            && from.id != Unit::STAND_INS
            && let Some(id) = self.library.find(symbol, from.id)
        {
            let unit = self.unit(id).map_err(|error| format!("uses `{symbol}`, whose file cannot be used: {error}"))?;
            if let Some(index) = unit.module.defined(symbol) {
                return defined(&unit, index).map(Some);
            }
        }
        own.map_or_else(|| Ok(lower::stand_in(from, symbol)), |index| defined(from, index).map(Some))
    }

    pub(crate) fn import_function(&mut self, defined: Defined) -> Result<Func> {
        self.import_expecting(defined, None)
    }

    /// `message` is that of the function's panic, where the caller passes it.
    pub(crate) fn import_expecting(&mut self, defined: Defined, message: Option<String>) -> Result<Func> {
        let key = (defined.key(), message.clone());
        if let Some(&function) = self.functions.get(&key) {
            return Ok(function);
        }
        let module = &defined.unit.module;
        let signature = module.signature(&module.declared_header(defined.item())?.0);
        let function = self.program.functions.push(Function::new(&defined.item().symbol, signature));
        self.functions.insert(key, function);
        self.pending.push((function, Pending::Defined(defined, message)));
        Ok(function)
    }

    /// A function that no module defines, with the signature that it is used at.
    pub(crate) fn external(&mut self, from: &Unit, symbol: &str, signature: Signature) -> Func {
        *self.externals.entry((symbol.into(), signature)).or_insert_with_key(|(_, signature)| {
            let function = self.program.functions.push(Function::new(symbol, signature.clone()));
            self.pending.push((function, Pending::External(from.clone())));
            function
        })
    }

    pub(crate) fn fault(&mut self, kind: FaultKind, message: &str) -> FaultId {
        *self.faults.entry((kind, message.into())).or_insert_with(|| self.program.add_fault(kind, message))
    }

    pub(crate) fn debug<'b>(&'b mut self, unit: &'b Unit) -> DebugInfo<'b> {
        let known = self.translated.entry(unit.id).or_default();
        DebugInfo { module: &unit.module, library: self.library, program: &mut self.program, known }
    }

    fn look_up(&mut self, unit: &Unit, name: &str) -> Result<Option<Defined>> {
        match unit.module.defined(name) {
            Some(index) => defined(unit, index).map(Some),
            None => self.resolve(unit, name),
        }
    }

    fn unit(&mut self, id: usize) -> Result<Unit, String> {
        if let Some(unit) = self.units.get(&id) {
            return Ok(unit.clone());
        }
        let unit = Unit { id, module: self.library.module(id)? };
        let target = unit.module.layout.target;
        if !self.units.is_empty() && self.program.target != target {
            return Err("the files were compiled for targets with different pointer sizes".into());
        }
        self.program.target = target;
        self.units.insert(id, unit.clone());
        Ok(unit)
    }

    fn lower_pending(&mut self) {
        while let Some((function, pending)) = self.pending.pop() {
            let declaration = self.program.functions[function].clone();
            self.program.functions[function] = match pending {
                Pending::Defined(defined, message) => lower::definition(self, &defined, declaration, message),
                Pending::External(unit) => match lower::external(self, &unit, declaration) {
                    modelled if modelled.is_defined() => modelled,
                    declaration => self.declare_outside(&unit, function, declaration),
                },
            };
        }
    }
}

fn defined(unit: &Unit, index: usize) -> Result<Defined> {
    Ok(Defined { unit: unit.clone(), index: unit.module.through_aliases(index)? })
}

fn explain(name: &str, reason: &str) -> String {
    format!("`{name}` {reason}")
}
