//! Makes the suite out of the inputs that were found: meets the criteria, minimises, and shrinks.

use std::collections::BTreeSet;

use search::{Session, Spent, shrink};

use crate::edges::straddle;
use crate::independence::{Decisions, Evaluation, steer};
use crate::minimise::{minimise, own};
use crate::trail::{Taken, Tracker, Trail};
use crate::{Criteria, Pair};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Requirement {
    Outcome(Taken),
    Evaluation(Evaluation),
}

const STARTS_PER_EVALUATION: usize = 4;
const PAIRS_TRIED: usize = 4;

pub struct Builder<'a> {
    pub tracker: &'a Tracker,
    pub decisions: &'a Decisions,
    pub criteria: Criteria,
    pub trails: Vec<Trail>,
}

pub struct Suite {
    pub tests: Vec<Trail>,
    pub independence: Option<Vec<Pair>>,
    pub boundaries: Option<Vec<Pair>>,
}

impl Builder<'_> {
    /// Running out of budget leaves pairs unfound and inputs less simple.
    pub fn build(mut self, session: &mut Session) -> Suite {
        let mut wanted: BTreeSet<Requirement> =
            self.trails.iter().flat_map(|trail| trail.taken.iter().copied().map(Requirement::Outcome)).collect();
        let mut independence = Vec::new();
        for condition in self.decisions.conditions().filter(|_| self.criteria.independence).collect::<Vec<_>>() {
            let _ = self.seek_pair(session, condition);
            let seen = self.evaluations();
            let pairs =
                self.decisions.pairs(condition).into_iter().filter(|pair| pair.iter().all(|one| seen.contains(one)));
            let added = |pair: &[Evaluation; 2]| {
                pair.iter().filter(|&one| !wanted.contains(&Requirement::Evaluation(one.clone()))).count()
            };
            let pair = pairs.min_by_key(added);
            wanted.extend(pair.iter().flatten().cloned().map(Requirement::Evaluation));
            independence.push((condition, pair));
        }

        // Boundary values are in the suite as they are, and the other tests only add what these lack.
        let (mut tests, mut boundaries): (Vec<Trail>, Vec<Pair>) = Default::default();
        for condition in self.decisions.conditions().filter(|_| self.criteria.boundaries) {
            let pair = straddle(session, self.tracker, &self.trails, condition).unwrap_or(None);
            let mut add = |trail: Trail| {
                tests.iter().position(|test| test.point == trail.point).unwrap_or_else(|| {
                    tests.push(trail);
                    tests.len() - 1
                })
            };
            boundaries.push(Pair { condition, tests: pair.map(|pair| pair.map(&mut add)) });
        }
        for met in tests.iter().flat_map(|test| self.met_by(test)) {
            wanted.remove(&met);
        }
        let mut sets: Vec<BTreeSet<Requirement>> = self.trails.iter().map(|trail| self.met_by(trail)).collect();
        let chosen = minimise(&sets, &wanted);
        for &index in &chosen {
            let _ = self.simplify(session, index, &own(&sets, &chosen, index, &wanted));
            sets[index] = self.met_by(&self.trails[index]);
        }
        // A function with no condition still gets its one test.
        let fallback = (chosen.is_empty() && tests.is_empty() && !self.trails.is_empty()).then_some(0);
        if let Some(index) = fallback {
            let _ = self.simplify(session, index, &BTreeSet::new());
        }
        let sets: Vec<_> = chosen.iter().map(|&index| sets[index].clone()).collect();
        let needed = minimise(&sets, &wanted).into_iter().map(|position| chosen[position]);
        tests.extend(needed.chain(fallback).map(|index| self.trails[index].clone()));

        let test_with = |evaluation: &Evaluation| {
            tests.iter().position(|test| self.decisions.evaluations(test).contains(evaluation))
        };
        let located = |(condition, pair): (usize, Option<[Evaluation; 2]>)| Pair {
            condition,
            tests: pair.and_then(|[a, b]| Some([test_with(&a)?, test_with(&b)?])),
        };
        let independence = self.criteria.independence.then(|| independence.into_iter().map(located).collect());
        Suite { independence, boundaries: self.criteria.boundaries.then_some(boundaries), tests }
    }

    fn met_by(&self, trail: &Trail) -> BTreeSet<Requirement> {
        let evaluations = if self.criteria.independence { self.decisions.evaluations(trail) } else { BTreeSet::new() };
        trail
            .taken
            .iter()
            .copied()
            .map(Requirement::Outcome)
            .chain(evaluations.into_iter().map(Requirement::Evaluation))
            .collect()
    }

    fn evaluations(&self) -> BTreeSet<Evaluation> {
        self.trails.iter().flat_map(|trail| self.decisions.evaluations(trail)).collect()
    }

    /// Searches for the missing halves of the condition's pairs, until one is whole.
    fn seek_pair(&mut self, session: &mut Session, condition: usize) -> Result<(), Spent> {
        let (mut seen, mut pairs) = (self.evaluations(), self.decisions.pairs(condition));
        pairs.sort_by_key(|pair| pair.iter().filter(|one| !seen.contains(*one)).count());
        for pair in pairs.iter().take(PAIRS_TRIED) {
            for wanted in pair {
                let shared = |trail: &Trail| wanted.iter().take_while(|taken| trail.taken.contains(taken)).count();
                let mut starts: Vec<&Trail> =
                    self.trails.iter().filter(|trail| trail.taken.iter().any(|taken| taken.0 == wanted[0].0)).collect();
                starts.sort_by_key(|trail| std::cmp::Reverse(shared(trail)));
                for start in starts.into_iter().take(STARTS_PER_EVALUATION).cloned().collect::<Vec<_>>() {
                    if seen.contains(wanted) {
                        break;
                    }
                    let point = steer(session, self.tracker, &start, wanted)?;
                    if let Some(trail) = self.tracker.follow(session, &point)? {
                        seen.extend(self.decisions.evaluations(&trail));
                        self.trails.push(trail);
                    }
                }
            }
            if pair.iter().all(|one| seen.contains(one)) {
                break;
            }
        }
        Ok(())
    }

    fn simplify(&mut self, session: &mut Session, index: usize, duties: &BTreeSet<Requirement>) -> Result<(), Spent> {
        let Trail { point, words, .. } = self.trails[index].clone();
        let cells = session.space().free_cells(&point, &words);
        shrink(session, point, &cells, &mut |session, point| {
            let simpler = self.tracker.follow(session, point)?.filter(|trail| self.met_by(trail).is_superset(duties));
            Ok(simpler.map(|trail| self.trails[index] = trail).is_some())
        })
    }
}
