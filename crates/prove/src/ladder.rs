//! The paper's loop of refinement: a costlier domain is tried only while checks are open.

mod answer;
mod conditions;

use filters::{Filter, Place as Use};
use ir::{FaultId, Value};
use relations::{Octagons, Polyhedra, Relational};

use crate::findings::{Event, Findings, Invariant, Point};
use crate::forward::{Detail, Restriction, Setting, analyse};
use crate::meter::Spent;
use crate::path::Priced;
use crate::program::Program;
use crate::testing::{Inputs, shrink};
use crate::{Domain, Proof, Request, Set};
pub(crate) use answer::nothing_known;

const PARTITIONED: Setting = Setting { unrolling: 4100, fuel: 400_000, stamina: 2_000_000, ..BRIEFLY_PARTITIONED };
const BRIEFLY_PARTITIONED: Setting =
    Setting { width: 32, unrolling: 100, fuel: 60_000, detail: Detail::Inputs, ..Setting::PLAIN };
const RELATED_AND_PARTITIONED: Setting = Setting { width: 6, unrolling: 2, fuel: 300_000, ..BRIEFLY_PARTITIONED };
/// For the many analyses of restricted executions.
const LIGHTLY_PARTITIONED: Setting = Setting { width: 8, unrolling: 22, fuel: 20_000, ..Setting::PLAIN };
/// One filter may feed another.
const ROUNDS_OF_FILTERS: usize = 4;

/// The work that a stage may take: a fixed part, and a part for each value and block.
type Allowance = (u64, u64);
const FIRST_RUNG: Allowance = (100_000_000, 20_000);
/// Before the search has had its turn.
const QUICK_RUNG: Allowance = (400_000, 0);
const LATER_RUNG: Allowance = (4_000_000, 4_000);

#[derive(Clone, Copy, PartialEq)]
enum Rung {
    Intervals,
    Filters,
    BriefPartitions,
    Octagons,
    /// What drives a filter may have a bound that only relations find.
    FiltersOverOctagons,
    Polyhedra,
    Partitions,
    PartitionedOctagons,
    PartitionedPolyhedra,
}

const RUNGS: [(Rung, Domain); 9] = [
    (Rung::Intervals, Domain::Intervals),
    (Rung::Filters, Domain::Filters),
    (Rung::BriefPartitions, Domain::Partitions),
    (Rung::Octagons, Domain::Octagons),
    (Rung::FiltersOverOctagons, Domain::Filters),
    (Rung::Polyhedra, Domain::Polyhedra),
    (Rung::Partitions, Domain::Partitions),
    (Rung::PartitionedOctagons, Domain::Combined),
    (Rung::PartitionedPolyhedra, Domain::Combined),
];
/// How many of the rungs may go before the search.
const QUICK_RUNGS: usize = 6;

pub(crate) struct Ladder<'a> {
    program: &'a Program<'a>,
    request: &'a Request,
    filters: Vec<Filter<'a>>,
    /// What filters have shown to be true of all executions.
    facts: Restriction,
    /// The meet of all rungs so far.
    known: Option<Findings>,
    /// Of the latest rung that joins all paths.
    invariant: Option<Invariant>,
    checks: Vec<Check>,
    allowed: Option<Inputs>,
    necessary: Option<Inputs>,
    /// What executions that meet the specification do.
    specified: Option<Findings>,
    /// Boxes inside `necessary` that are doomed.
    doomed: Vec<Inputs>,
    domains: Vec<Domain>,
}

struct Check {
    fault: FaultId,
    /// With none, it cannot fail. The list is empty until something is known.
    suspects: Option<Inputs>,
    /// The rung that settled it, unless backward analysis did.
    settled_by: Option<Domain>,
    is_violated: bool,
}

impl Check {
    fn is_open(&self) -> bool {
        self.suspects.is_some() && !self.is_violated
    }
}

impl<'a> Ladder<'a> {
    pub fn new(program: &'a Program<'a>, request: &'a Request) -> Ladder<'a> {
        let graph = program.entry();
        let all: Option<Inputs> =
            Some(graph.nodes[..graph.inputs.len()].iter().map(|node| Set::top(node.ty)).collect());
        let check = |fault| Check { fault, suspects: Some(Vec::new()), settled_by: None, is_violated: false };
        let wants_filters =
            !request.reachability_only && matches!(request.domain, None | Some(Domain::Filters | Domain::Combined));
        Ladder {
            program,
            request,
            filters: if wants_filters { filters::find(graph.function, &graph.cfg) } else { Vec::new() },
            facts: Restriction::default(),
            known: None,
            invariant: None,
            checks: program.universal.checks.iter().map(|site| check(site.fault)).collect(),
            allowed: all.clone(),
            necessary: all,
            specified: None,
            doomed: Vec::new(),
            domains: Vec::new(),
        }
    }

    pub fn climb(mut self, mut search: impl FnMut(&Proof) -> Vec<usize>) -> Proof {
        let request = self.request;
        let is_wanted = |&(rung, domain): &(Rung, Domain)| match request.domain {
            Some(Domain::Combined) => domain == Domain::Combined || domain == Domain::Filters,
            Some(only) => domain == only,
            None => !request.reachability_only || rung == Rung::BriefPartitions,
        };
        // Every rung includes intervals, and backward analysis starts from their invariant.
        self.allow(FIRST_RUNG, 1.0);
        if self.try_rung(RUNGS[0]).is_err() {
            return self.answer();
        }
        let mut rungs = RUNGS.into_iter().enumerate().skip(1).filter(|(_, rung)| is_wanted(rung)).peekable();
        if request.reachability_only {
            self.allow(LATER_RUNG, 1.0);
            rungs.for_each(|(_, rung)| _ = self.try_rung(rung));
            return self.answer();
        }
        self.specify(Setting::PLAIN);
        while let Some(&(_, rung)) = rungs.peek().filter(|&&(index, _)| index < QUICK_RUNGS && self.has_open()) {
            self.allow(QUICK_RUNG, 0.3);
            if self.try_rung(rung).is_err() {
                break;
            }
            rungs.next();
        }
        self.trace_failures(Setting::PLAIN, 0);
        if request.is_brief {
            return self.answer();
        }
        if self.checks.iter().any(Check::is_open) && !self.program.meter.is_interrupted() {
            let violated = self.program.meter.off_the_clock(|| search(&self.answer()));
            self.checks.iter_mut().enumerate().for_each(|(index, check)| check.is_violated = violated.contains(&index));
        }
        for (_, rung) in rungs {
            if self.has_open() {
                self.allow(LATER_RUNG, 0.6);
                _ = self.try_rung(rung);
            }
        }
        let is_free = matches!(self.request.domain, None | Some(Domain::Partitions | Domain::Combined));
        let setting = if is_free { LIGHTLY_PARTITIONED } else { Setting::PLAIN };
        self.trace_failures(setting, 2);
        if self.checks.iter().any(|check| check.suspects.is_some()) || !self.program.universal.goals.is_empty() {
            if matches!(request.domain, None | Some(Domain::Polyhedra | Domain::Combined)) {
                self.relate_inputs();
            }
            self.find_doomed(setting);
            self.specify(setting);
        }
        self.answer()
    }

    fn allow(&self, (fixed, each): Allowance, share: f64) {
        self.program.meter.allow(fixed + each * self.program.size(), share);
    }

    fn may_escape(&self) -> bool {
        self.known.as_ref().is_none_or(|known| known.may(Event::Escape))
    }

    fn has_open(&self) -> bool {
        self.may_escape() || self.checks.iter().any(Check::is_open)
    }

    fn try_rung(&mut self, (rung, domain): (Rung, Domain)) -> Result<(), Spent> {
        let (octagons, polyhedra) = (Some(Octagons::unconstrained()), Some(Polyhedra::unconstrained()));
        match rung {
            Rung::Intervals => self.analyse::<Octagons>(domain, None, Setting::PLAIN),
            Rung::Filters | Rung::FiltersOverOctagons if self.filters.is_empty() => Ok(()),
            Rung::Filters => self.bound_filters(None),
            Rung::BriefPartitions => self.analyse::<Octagons>(domain, None, BRIEFLY_PARTITIONED),
            Rung::Octagons => self.analyse(domain, octagons, Setting::PLAIN),
            Rung::FiltersOverOctagons => {
                if !self.domains.contains(&Domain::Octagons) {
                    self.analyse(domain, octagons.clone(), Setting::PLAIN)?;
                }
                self.bound_filters(octagons)
            }
            Rung::Polyhedra => self.analyse(domain, polyhedra, Setting::PLAIN),
            Rung::Partitions => self.analyse::<Octagons>(domain, None, PARTITIONED),
            Rung::PartitionedOctagons => self.analyse(domain, octagons, RELATED_AND_PARTITIONED),
            Rung::PartitionedPolyhedra => self.analyse(domain, polyhedra, RELATED_AND_PARTITIONED),
        }
    }

    fn analyse<R: Priced>(&mut self, domain: Domain, relations: Option<R>, setting: Setting) -> Result<(), Spent> {
        let detail = match setting.detail {
            _ if self.request.reachability_only => Detail::None,
            Detail::Edges if !self.filters.is_empty() => Detail::Instructions,
            detail => detail,
        };
        let mut findings = analyse(self.program, relations, Setting { detail, ..setting }, &self.facts)?;
        let invariant = Invariant::take(self.program.entry(), &mut findings);
        self.learn(domain, &findings, &invariant);
        if detail >= Detail::Edges {
            self.invariant = Some(invariant);
        }
        Ok(())
    }

    /// Each round bounds filters from the last invariant, which does not rest on the new bounds.
    fn bound_filters(&mut self, relations: Option<Octagons>) -> Result<(), Spent> {
        let graph = self.program.entry();
        for _ in 0..ROUNDS_OF_FILTERS {
            let Some(invariant) = self.invariant.as_ref().filter(|_| self.has_open()) else { break };
            let range = |at: Use, value: Value| {
                let (block, point) = match at {
                    Use::Inst(block, index) => (block, Point::Inst(index)),
                    Use::Edge(block, index) => (block, Point::Edge(index)),
                };
                graph.meter.charge(20);
                let place = graph.cfg.is_reachable(block).then(|| graph.order.places[block])?;
                Some(invariant.at(place, point)?.of(graph, value))
            };
            let before = self.facts.values.clone();
            for filter in &self.filters {
                graph.meter.check()?;
                graph.meter.charge(5_000);
                filter.bound(&range).into_iter().for_each(|(value, set)| self.facts.limit(graph.key(value), set));
            }
            if self.facts.values == before {
                break;
            }
            self.analyse(Domain::Filters, relations.clone(), Setting::PLAIN)?;
        }
        Ok(())
    }

    /// Takes in a finished analysis of all executions.
    fn learn(&mut self, domain: Domain, findings: &Findings, invariant: &Invariant) {
        let graph = self.program.entry();
        let is_complete = !findings.may(Event::Escape) || !self.may_escape();
        let known = self.known.get_or_insert_with(|| findings.clone());
        known.meet(findings);
        if !self.domains.contains(&domain) {
            self.domains.push(domain);
        }
        if is_complete {
            for check in self.checks.iter_mut().filter(|check| check.suspects.is_some()) {
                let failure = Event::Failure(check.fault);
                if !known.may(failure) {
                    check.suspects = None;
                } else if !self.request.reachability_only {
                    shrink(&mut check.suspects, invariant.inputs_of(graph, failure));
                }
                check.settled_by = check.suspects.is_none().then_some(domain);
            }
            if let Some(inputs) = invariant.inputs_of(graph, Event::Start) {
                shrink(&mut self.allowed, Some(inputs));
            }
            for goal in self.tester(Setting::PLAIN).goals().filter(|_| !self.request.reachability_only) {
                shrink(&mut self.necessary, invariant.inputs_of(graph, goal));
            }
        }
        if !self.tester(Setting::PLAIN).may_meet(self.known.as_ref().unwrap_or(findings)) {
            self.necessary = None;
        }
    }
}
