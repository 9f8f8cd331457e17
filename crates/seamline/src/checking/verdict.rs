//! Which kinds of finding the proofs rule out, and the one word for that.

use std::collections::{BTreeMap, BTreeSet};

use certify::Certification;
use ir::{Cfg, Diagnostic, FaultKind, Func, MemoryOp, Op, Program};
use report::{Function, Level, Verdict};
use subject::Subject;

use super::facts::Facts;
use crate::findings::note;

/// The kinds that `prove` says nothing of.
const BEYOND_CHECKS: [FaultKind; 4] = [FaultKind::Jump, FaultKind::Nan, FaultKind::Stack, FaultKind::Hang];
/// Locals of this size in all are far from filling the stack.
const SMALL_STACK: u64 = 1 << 16;
const DEEPEST_CALLS: usize = 64;

/// What a look at the code shows, with no analysis.
#[derive(Clone, Copy)]
pub struct Shape {
    pub has_float_output: bool,
    has_loop: bool,
    /// No call is recursive or indirect, and the locals are few.
    has_small_stack: bool,
}

pub struct Standing {
    /// The kinds that the contract does not allow and no proof rules out.
    pub unproved: BTreeSet<FaultKind>,
    /// Every run-time check and every clause holds.
    is_safe: bool,
    has_assumptions: bool,
}

impl Shape {
    /// `subject` must not have been simplified, which mixes its code with the entry's.
    pub fn of(subject: &Subject) -> Shape {
        let outputs = subject.result.iter().chain(subject.effects.iter().map(|(_, shape)| shape));
        let has_float_output = outputs.flat_map(|shape| shape.leaves("")).any(|leaf| leaf.scalar.is_float());
        let mut stacks = BTreeMap::new();
        let stack = stack_bytes(&subject.program, subject.function, 0, &mut stacks);
        let has_loop = |&id: &Func| Cfg::new(&subject.program.functions[id]).retreating_edges().next().is_some();
        Shape {
            has_float_output,
            has_loop: stack.is_none() || stacks.keys().any(has_loop),
            has_small_stack: stack.is_some_and(|bytes| bytes <= SMALL_STACK),
        }
    }
}

/// The most that a call's locals and its callees' take, if that is plain to see. `known` gets each function reached.
fn stack_bytes(program: &Program, id: Func, depth: usize, known: &mut BTreeMap<Func, u64>) -> Option<u64> {
    let function = &program.functions[id];
    if !function.is_defined() || depth > DEEPEST_CALLS {
        return None;
    }
    if let Some(&bytes) = known.get(&id) {
        return Some(bytes);
    }
    let mut callees = 0;
    for inst in function.insts() {
        match inst.op {
            Op::Call { callee, .. } => callees = callees.max(stack_bytes(program, callee, depth + 1, known)?),
            Op::CallIndirect { .. } | Op::Memory(MemoryOp::AllocateLocal, _) => return None,
            _ => {}
        }
    }
    let bytes = function.slots.values().fold(callees, |sum: u64, slot| sum.saturating_add(slot.size));
    known.insert(id, bytes);
    Some(bytes)
}

impl Standing {
    pub fn new(subject: &Subject, shape: Shape, facts: Option<&Facts>, found: Option<&Certification>) -> Standing {
        // A proof about arrays of a guessed size rules out nothing.
        let facts = facts.filter(|facts| facts.is_whole() && subject.guesses.is_empty());
        let found = found.filter(|_| facts.is_some());
        let is_certified = found.is_some_and(|found| found.verdict == certify::Verdict::Certified);
        let continuity = found.and_then(|found| found.continuity.as_ref()).filter(|proof| proof.doubt.is_none());

        let mut unproved: BTreeSet<FaultKind> = match facts {
            None => FaultKind::ALL.into_iter().filter(|kind| !BEYOND_CHECKS.contains(kind)).collect(),
            Some(_) if is_certified => BTreeSet::new(),
            Some(facts) => {
                let has_more = !subject.monotonic.is_empty() || certify::unserved(&facts.flat).is_some();
                facts.open_kinds().chain(has_more.then_some(FaultKind::Contract)).collect()
            }
        };
        let is_required = subject.continuity.required;
        let is_examined = shape.has_float_output && subject.cells.iter().any(|cell| cell.scalar.is_float());
        // The proof passes any step within its bound on rounding, which cancellation can make as large as the output.
        let is_coarse = continuity.and_then(|it| it.rounding).zip(facts).is_some_and(|(it, f)| it > f.harmless_step());
        let may_jump =
            (is_examined || is_required) && !subject.continuity.waived && (continuity.is_none() || is_coarse);
        let is_safe = unproved.is_empty() && !(is_required && may_jump);
        let is_bounded = continuity.is_some_and(|it| it.rounding.is_some() && subject.continuity.waived_when.is_none());
        let beyond = [
            (FaultKind::Jump, may_jump),
            (FaultKind::Nan, shape.has_float_output && !is_bounded && facts.is_none_or(Facts::may_return_nan)),
            (FaultKind::Stack, !shape.has_small_stack),
            (FaultKind::Hang, shape.has_loop && !is_certified && !continuity.is_some_and(|proof| proof.is_safe)),
        ];
        unproved.extend(beyond.into_iter().filter_map(|(kind, is_open)| is_open.then_some(kind)));
        unproved.retain(|kind| !subject.allowed.contains(kind));
        Standing { unproved, is_safe, has_assumptions: facts.is_some_and(|facts| !facts.flat.assumptions.is_empty()) }
    }

    /// Gives the verdict for a function that has no finding and is not skipped.
    pub fn conclude(&self, entry: &mut Function) {
        entry.unproved = self.unproved.iter().map(|kind| kind.name().to_owned()).collect();
        entry.verdict = Some(match self.is_safe {
            true if self.unproved.is_empty() && !self.has_assumptions => Verdict::Proved,
            true => Verdict::PartlyProved,
            false => Verdict::Tested,
        });
        entry.cut_short &= !self.unproved.is_empty();
        let refuting = entry.findings.iter().find(|finding| self.is_safe && !entry.unproved.contains(&finding.kind));
        entry.notes.extend(refuting.map(|finding| {
            let (name, kind) = (&entry.name, &finding.kind);
            let message = format!("a run of `{name}` shows a `{kind}` that the analysis had ruled out");
            note(&Diagnostic::new(message).help("believe the run: this is a fault in seamline, worth reporting"))
        }));
    }
}

/// A finding counts for more than a proof, and so does a run that could not be made.
pub fn final_verdict(entry: &mut Function) {
    let verdict = match entry.findings.iter().map(|finding| finding.level).min() {
        Some(Level::Error) => Verdict::Error,
        Some(Level::Warning) => Verdict::Warning,
        None => entry.verdict.filter(|_| entry.skipped.is_none()).unwrap_or(Verdict::Skipped),
    };
    if verdict < Verdict::Tested {
        entry.unproved.clear();
    }
    entry.verdict = Some(verdict);
}
