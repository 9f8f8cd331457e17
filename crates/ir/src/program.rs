//! A linked program: everything that one subject can reach.

use cranelift_entity::PrimaryMap;

use crate::{FaultId, Func, Function, Global, Loc, Probe, ProbeId, SourceMap, SourceTypes, Target, Variable};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub target: Target,
    pub functions: PrimaryMap<Func, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub faults: PrimaryMap<FaultId, Fault>,
    pub probes: PrimaryMap<ProbeId, Probe>,
    pub sources: SourceMap,
    pub types: SourceTypes,
    pub outside: crate::Outside,
}

/// A global starts each execution with its initial contents.
#[derive(Clone, Debug)]
pub struct GlobalData {
    pub name: String,
    pub size: u64,
    /// The first bytes of the initial contents. The rest are zero.
    pub bytes: Vec<u8>,
    /// Pointers among the initial contents, by their offsets.
    pub pointers: Vec<(u64, Address)>,
    /// Writing to a constant is a fault.
    pub constant: bool,
    pub variable: Option<Variable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Global(Global, i64),
    Function(Func),
}

/// Something that can go wrong. Where it does is the position of the check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// What happened, as the headline of a diagnostic: "signed addition overflows".
    pub message: String,
}

/// The kinds of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FaultKind {
    Jump,
    Nan,
    Overflow,
    Bounds,
    DivisionByZero,
    Shift,
    Conversion,
    Memory,
    Stack,
    Hang,
    Panic,
    Contract,
}

impl FaultKind {
    pub const ALL: [FaultKind; 12] = {
        use FaultKind::*;
        [Jump, Nan, Overflow, Bounds, DivisionByZero, Shift, Conversion, Memory, Stack, Hang, Panic, Contract]
    };

    /// The name in reports and in `allow` clauses.
    pub fn name(self) -> &'static str {
        match self {
            FaultKind::Jump => "jump",
            FaultKind::Nan => "nan",
            FaultKind::Overflow => "overflow",
            FaultKind::Bounds => "bounds",
            FaultKind::DivisionByZero => "division-by-zero",
            FaultKind::Shift => "shift",
            FaultKind::Conversion => "conversion",
            FaultKind::Memory => "memory",
            FaultKind::Stack => "stack",
            FaultKind::Hang => "hang",
            FaultKind::Panic => "panic",
            FaultKind::Contract => "contract",
        }
    }
}

impl Program {
    pub fn add_fault(&mut self, kind: FaultKind, message: impl Into<String>) -> FaultId {
        self.faults.push(Fault { kind, message: message.into() })
    }

    /// Where to show something that happened at the first of `stack`, whose others are the calls that led there:
    /// the innermost place in the user's own code, or else the innermost that is known.
    pub fn blame(&self, stack: impl IntoIterator<Item = Loc>) -> Loc {
        let mut known = None;
        for at in stack.into_iter().flat_map(|at| self.sources.inlining_chain(at)) {
            let Some(location) = self.sources.location(at) else { continue };
            if self.sources.files[location.file].is_users && location.line > 0 {
                return at;
            }
            known.get_or_insert(at);
        }
        known.unwrap_or(Loc::UNKNOWN)
    }
}
