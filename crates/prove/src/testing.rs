//! Abstract testing: forward and backward analyses, each met with the last.

use domains::Lattice;
use ir::{FaultId, Type};
use relations::{Octagons, Polyhedra, Relational};

use crate::Set;
use crate::backward::Backward;
use crate::findings::{Event, Findings, Invariant};
use crate::forward::{Detail, Restriction, Setting, analyse};
use crate::meter::Spent;
use crate::program::Program;

const MOST_ALTERNATIONS: usize = 4;

/// A set for each input of the entry's graph.
pub(crate) type Inputs = Vec<Set>;

pub(crate) struct Tester<'a> {
    pub program: &'a Program<'a>,
    /// True of all executions.
    pub facts: &'a Restriction,
    pub setting: Setting,
}

impl Tester<'_> {
    /// Shrinks `necessary` to the inputs that may meet the specification, and says what their executions do. Each step
    /// is stored at once, and so outlasts the budget.
    pub fn specify(&self, invariant: &Invariant, necessary: &mut Option<Inputs>) -> Result<Option<Findings>, Spent> {
        let (mut findings, mut restricted) = (None, None);
        for _ in 0..MOST_ALTERNATIONS {
            let before = necessary.clone();
            let Some(restriction) = self.look_back(restricted.as_ref().unwrap_or(invariant), necessary)? else { break };
            // Then nearly every execution meets the specification, and another round would show nothing new.
            if *necessary == before && self.program.universal.goals.is_empty() && !invariant.has_failures() {
                break;
            }
            let (found, invariant) = self.forward(&restriction)?;
            if !self.may_meet(&found) {
                *necessary = None;
            }
            (findings, restricted) = (Some(found), Some(invariant));
            if *necessary == before {
                break;
            }
        }
        Ok(findings.filter(|_| necessary.is_some()))
    }

    /// Returns a restriction that keeps all executions that meet the specification, unless there are none.
    fn look_back(&self, invariant: &Invariant, necessary: &mut Option<Inputs>) -> Result<Option<Restriction>, Spent> {
        let graph = self.program.entry();
        let goals = 0..self.program.universal.goals.len();
        let ends = invariant.of(Event::Return).chain(invariant.of(Event::Escape));
        let safe = if goals.is_empty() {
            Backward::reaching(graph, invariant, ends)?
        } else {
            Backward::surviving(graph, invariant, ends.chain(invariant.of(Event::Divergence)))?
        };
        shrink(necessary, safe.inputs());
        for goal in goals {
            let seeds = |invariant: &Invariant| {
                let met = invariant.of(Event::Goal(goal)).filter_map(|(place, state)| safe.part_of(place, state));
                met.chain(invariant.of(Event::Escape)).collect::<Vec<_>>().into_iter()
            };
            let toward = Backward::reaching(graph, invariant, seeds(invariant))?;
            shrink(necessary, toward.inputs());
            let Some(inputs) = necessary else { break };
            let (_, before_goal) = self.forward(&toward.restrict(&self.facts.with_inputs(inputs)))?;
            shrink(necessary, Backward::reaching(graph, &before_goal, seeds(&before_goal))?.inputs());
        }
        Ok(necessary.as_ref().map(|inputs| safe.restrict(&self.facts.with_inputs(inputs))))
    }

    /// Shrinks `suspects` to the inputs that may lead to a failure. The invariant must be that of all executions.
    pub fn trace_failure(
        &self,
        invariant: &Invariant,
        fault: FaultId,
        suspects: &mut Option<Inputs>,
        alternations: usize,
    ) -> Result<(), Spent> {
        let mut restricted = None;
        for round in 0..=alternations {
            let invariant = restricted.as_ref().unwrap_or(invariant);
            let toward = Backward::reaching(self.program.entry(), invariant, invariant.of(Event::Failure(fault)))?;
            shrink(suspects, toward.inputs());
            let Some(inputs) = suspects.as_ref().filter(|_| round < alternations) else { break };
            restricted = Some(self.forward(&toward.restrict(&self.facts.with_inputs(inputs)))?.1);
        }
        Ok(())
    }

    /// Shrinks `necessary` by the linear relations between the inputs and the states that meet a goal.
    pub fn relate_inputs(&self, necessary: &mut Option<Inputs>) -> Result<(), Spent> {
        let (graph, Some(inputs)) = (self.program.entry(), &necessary) else { return Ok(()) };
        let setting = Setting { relates_inputs: true, detail: Detail::Inputs, ..self.setting };
        let mut findings =
            analyse(self.program, Some(Polyhedra::unconstrained()), setting, &self.facts.with_inputs(inputs))?;
        let invariant = Invariant::take(graph, &mut findings);
        if !findings.may(Event::Escape) {
            self.goals().for_each(|goal| shrink(necessary, invariant.inputs_of(graph, goal)));
        }
        Ok(())
    }

    /// Whether a forward analysis shows that none of these inputs meets the specification.
    pub fn is_doomed(&self, inputs: &[Set]) -> Result<bool, Spent> {
        let setting = Setting { detail: Detail::None, ..self.setting };
        Ok(!self.may_meet(&analyse::<Octagons>(self.program, None, setting, &self.facts.with_inputs(inputs))?))
    }

    /// Cuts doomed ends off the range of each integer input, by bisection.
    pub fn shave(&self, inputs: &mut Inputs, is_signed: impl Fn(usize) -> bool) -> Result<(), Spent> {
        for (key, from_above) in (0..inputs.len()).flat_map(|key| [(key, true), (key, false)]) {
            let (set, signed) = (inputs[key], is_signed(key));
            let Type::Int(2..=64) = set.ty() else { continue };
            let between = |a: i128, b: i128| match (a.min(b), a.max(b)) {
                (low, high) if signed => Set::signed(set.ty(), low, high).meet(&set),
                (low, high) => Set::unsigned(set.ty(), low as u128, high as u128).meet(&set),
            };
            let unsigned = set.unsigned_bounds().map(|(low, high)| (low as i128, high as i128));
            let Some((low, high)) = (if signed { set.signed_bounds() } else { unsigned }) else { continue };
            let (far, near, inward) = if from_above { (low, high, -1) } else { (high, low, 1) };
            // All from `near` to `doomed` is doomed, and all from `near` to `hopeful` is not known to be.
            let (mut doomed, mut hopeful, mut next) = (near - inward, far, near);
            while next != doomed && next != hopeful {
                let mut part = inputs.clone();
                part[key] = between(doomed + inward, next);
                if part[key].is_bottom() || self.is_doomed(&part)? {
                    (doomed, inputs[key]) = (next, between(next + inward, far));
                } else {
                    hopeful = next;
                }
                next = doomed.midpoint(hopeful);
            }
        }
        Ok(())
    }

    pub fn may_meet(&self, findings: &Findings) -> bool {
        findings.may(Event::Escape) || self.goals().all(|goal| findings.may(goal))
    }

    /// What must happen in an execution that meets the specification.
    pub fn goals(&self) -> impl Iterator<Item = Event> + use<> {
        let count = self.program.universal.goals.len();
        (0..count).map(Event::Goal).chain((count == 0).then_some(Event::Return))
    }

    fn forward(&self, restriction: &Restriction) -> Result<(Findings, Invariant), Spent> {
        let mut findings = analyse::<Octagons>(self.program, None, self.setting, restriction)?;
        let invariant = Invariant::take(self.program.entry(), &mut findings);
        Ok((findings, invariant))
    }
}

/// `None` stands for no inputs at all. Where `inputs` has no set yet, it takes that of the bound.
pub(crate) fn shrink(inputs: &mut Option<Inputs>, bound: Option<Inputs>) {
    let meet = |(own, mut bound): (Inputs, Inputs)| {
        bound.iter_mut().zip(&own).for_each(|(bound, own)| *bound = own.meet(bound));
        bound
    };
    let both = inputs.take().zip(bound).map(meet);
    *inputs = both.filter(|sets| !sets.iter().any(Set::is_bottom));
}
