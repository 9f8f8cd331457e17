//! MC/DC: for each condition, two evaluations of its decision that differ in it, in no other condition that both
//! evaluate, and in their result.

use std::collections::BTreeSet;

use exec::{Executor, Outcome};
use ir::{Block, Cfg, Function, ProbeKind};
use search::{Gauge, Point, Reading, Session, Side, Spent, Work, descend};

use crate::Condition;
use crate::trail::{Taken, Tracker, Trail};

/// The outcomes that one evaluation of a decision took, in order.
pub type Evaluation = Vec<Taken>;

const MOST_EVALUATIONS: usize = 256;
const WORK_PER_ATTEMPT: Work = 300_000;

/// How `&&` and `||` join conditions into decisions.
pub struct Decisions {
    /// For each condition that is no `switch`, the first condition of its decision.
    first: Vec<Option<usize>>,
    /// For each outcome, the condition that is evaluated next, or else the decision's result.
    next: Vec<Vec<Result<usize, Target>>>,
}

type Target = (Block, Option<bool>);

impl Decisions {
    /// `function` is as it was before the marks.
    pub fn new(conditions: &[Condition], function: &Function) -> Decisions {
        let cfg = Cfg::new(function);
        let first = conditions.iter().enumerate().map(|(index, condition)| (!condition.is_switch).then_some(index));
        let next =
            conditions.iter().map(|condition| condition.outcomes.iter().map(|outcome| Err(outcome.target)).collect());
        let mut decisions = Decisions { first: first.collect(), next: next.collect() };
        let heads = |decisions: &Decisions| {
            (0..conditions.len()).filter(|&index| decisions.first[index] == Some(index)).collect::<Vec<_>>()
        };
        // A decision joins the one before it if only that one leads to it, and the two share an exit.
        'again: loop {
            for (before, after) in
                heads(&decisions).into_iter().flat_map(|a| heads(&decisions).into_iter().map(move |b| (a, b)))
            {
                let (entry, exits) = ((conditions[after].block, None), decisions.exits(before));
                let is_inside =
                    |block: &Block| decisions.members(before).any(|member| conditions[member].block == *block);
                if before != after
                    && exits.contains(&entry)
                    && exits.iter().all(|exit| *exit == entry || decisions.exits(after).contains(exit))
                    && cfg.predecessors(entry.0).iter().all(is_inside)
                {
                    decisions.join(before, after, entry);
                    continue 'again;
                }
            }
            return decisions;
        }
    }

    fn members(&self, head: usize) -> impl Iterator<Item = usize> {
        (0..self.first.len()).filter(move |&index| self.first[index] == Some(head))
    }

    fn exits(&self, head: usize) -> BTreeSet<Target> {
        self.members(head).flat_map(|member| &self.next[member]).filter_map(|next| next.err()).collect()
    }

    fn join(&mut self, before: usize, after: usize, entry: Target) {
        for member in self.members(before).collect::<Vec<_>>() {
            self.next[member].iter_mut().filter(|next| **next == Err(entry)).for_each(|next| *next = Ok(after));
        }
        self.first.iter_mut().filter(|first| **first == Some(after)).for_each(|first| *first = Some(before));
    }

    /// The conditions that MC/DC is about.
    pub fn conditions(&self) -> impl Iterator<Item = usize> {
        (0..self.first.len()).filter(|&index| self.first[index].is_some())
    }

    /// The whole evaluations in a run. A call inside a condition can nest them.
    pub fn evaluations(&self, trail: &Trail) -> BTreeSet<Evaluation> {
        let (mut open, mut done): (Vec<Evaluation>, BTreeSet<Evaluation>) = Default::default();
        for &(condition, outcome) in trail.taken.iter().filter(|(condition, _)| self.first[*condition].is_some()) {
            if self.first[condition] == Some(condition) {
                open.push(Vec::new());
            }
            let Some(mut evaluation) = open.pop() else { continue };
            let follows = evaluation
                .last()
                .is_none_or(|&(last, taken)| self.next[last][taken] == Ok(condition) && trail.is_whole);
            evaluation.push((condition, outcome));
            match self.next[condition][outcome] {
                Ok(_) if follows => open.push(evaluation),
                Err(_) if follows => drop(done.insert(evaluation)),
                _ => {}
            }
        }
        done
    }

    /// Every pair of evaluations that would show the condition's effect.
    pub fn pairs(&self, condition: usize) -> Vec<[Evaluation; 2]> {
        let (mut all, mut pending): (Vec<Evaluation>, Vec<(Evaluation, usize)>) =
            (Vec::new(), self.first[condition].map(|first| (Vec::new(), first)).into_iter().collect());
        while let Some((prefix, at)) = pending.pop().filter(|_| all.len() < MOST_EVALUATIONS) {
            for (outcome, next) in self.next[at].iter().enumerate() {
                let evaluation = [&prefix[..], &[(at, outcome)]].concat();
                match next {
                    Ok(next) => pending.push((evaluation, *next)),
                    Err(_) => all.push(evaluation),
                }
            }
        }
        let result = |evaluation: &Evaluation| evaluation.last().map(|&(last, outcome)| self.next[last][outcome]);
        let with = |outcome: usize| all.iter().filter(move |evaluation| evaluation.contains(&(condition, outcome)));
        let agree = |a: &Evaluation, b: &Evaluation| {
            a.iter().all(|&(other, outcome)| other == condition || !b.contains(&(other, 1 - outcome)))
        };
        let pairs = with(0).flat_map(|a| with(1).map(move |b| (a, b)));
        pairs.filter(|(a, b)| result(a) != result(b) && agree(a, b)).map(|(a, b)| [a.clone(), b.clone()]).collect()
    }
}

/// Steers an input, one condition after the other, toward an evaluation. Gives the last input that got further.
pub fn steer(session: &mut Session, tracker: &Tracker, start: &Trail, wanted: &Evaluation) -> Result<Point, Spent> {
    let (mut point, cells) = (start.point.clone(), session.space().free_cells(&start.point, &start.words));
    for length in 1..=wanted.len() {
        let (found, reading) = descend(session, point.clone(), &cells, WORK_PER_ATTEMPT, &mut |session, point, _| {
            let returned = session.trace_deep(point, 64)? == Outcome::Returned;
            Ok(if returned { nearness(session, tracker, &wanted[..length]) } else { Reading::NONE })
        })?;
        if !reading.is_found() {
            break;
        }
        point = found;
    }
    Ok(point)
}

/// How near the last run came to taking these outcomes in a row: by the comparison before the last one's mark.
fn nearness(session: &Session, tracker: &Tracker, wanted: &[Taken]) -> Reading {
    let (mut best, mut taken, mut comparison) = (Reading::NONE, Vec::new(), None);
    let Some((last, prefix)) = wanted.split_last() else { return best };
    for event in session.last().events() {
        let probe = &session.program.probes[event.probe];
        if probe.decides && matches!(probe.kind, ProbeKind::Compare(_)) {
            comparison = Some(event);
        }
        let Some(outcome) = tracker.outcome(event) else { continue };
        if outcome.0 == last.0 && taken.ends_with(prefix) {
            let gauge = comparison.and_then(|event| {
                Some((Gauge::of(event.probe, &session.program.probes[event.probe]).first()?.0, event))
            });
            let margin = gauge.map_or(f64::NAN, |(gauge, event)| gauge.margin(event.operands));
            let distance =
                if outcome == *last { 0.0 } else { Side::At.read(margin).distance.clamp(f64::from_bits(1), f64::MAX) };
            best = if distance < best.distance { Reading { distance, margin } } else { best };
        }
        taken.push(outcome);
    }
    best
}
