//! The checks that memory accesses add.

use ir::{EntityRef, FaultId, FaultKind, File, Loc, Op, Program};
use rustc_hash::{FxHashMap, FxHashSet};
use subject::{CheckSite, Universal};

/// A kind of fault, and its message.
pub type Hazard = (FaultKind, &'static str);

/// A file, a line and a column.
type Spot = Option<(File, u32, u32)>;

/// Their faults are to follow those of a program.
pub struct Sites {
    first: usize,
    list: Vec<Site>,
    known: FxHashMap<(Spot, Hazard), usize>,
}

struct Site {
    hazard: Hazard,
    at: Loc,
    /// It is reported even if simplifying settles it.
    is_notable: bool,
}

impl Sites {
    pub fn after(program: &Program) -> Sites {
        Sites { first: program.faults.len(), list: Vec::new(), known: FxHashMap::default() }
    }

    pub fn fault(&mut self, program: &Program, at: Loc, hazard: Hazard, is_notable: bool) -> FaultId {
        let at = program.blame([at]);
        let spot = program.sources.location(at).map(|location| (location.file, location.line, location.column));
        let index = *self.known.entry((spot, hazard)).or_insert_with(|| {
            self.list.push(Site { hazard, at, is_notable: false });
            self.list.len() - 1
        });
        self.list[index].is_notable |= is_notable;
        FaultId::new(self.first + index)
    }

    pub fn add_faults(&self, program: &mut Program) {
        for &Site { hazard: (kind, message), .. } in &self.list {
            program.add_fault(kind, message);
        }
    }

    pub fn report(self, universal: &mut Universal) {
        let mut left = FxHashSet::default();
        for data in universal.program.functions.values().flat_map(|function| function.blocks.values()) {
            left.extend(
                data.insts
                    .iter()
                    .filter_map(|inst| if let Op::Check { fault, .. } = inst.op { Some(fault) } else { None }),
            );
            if let ir::Exit::Fail(fault) = data.exit {
                left.insert(fault);
            }
        }
        for (index, Site { at, is_notable, .. }) in self.list.into_iter().enumerate() {
            let fault = FaultId::new(self.first + index);
            if is_notable || left.contains(&fault) {
                universal.checks.push(CheckSite { fault, at });
            }
        }
    }
}
