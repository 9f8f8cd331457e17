//! Labelling: the search for a model by trying values and halving domains, with restarts.

use crate::solver::Assumption;
use crate::{Answer, Array, ArrayNode, Model, Node, Solver, Term};
use domains::patterns::Domain;
use domains::patterns::order::Scale;
use ir::{Order, Type};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rustc_hash::FxHashMap;

/// Conflicts that the shortest attempts may meet.
const PATIENCE: u64 = 12;

/// How many values a guess tries for a term before it leaves that term open.
const GUESSES: usize = 4;
const WORK_PER_GUESS: u64 = 200_000;

/// What an attempt decides first. The unknowns always follow.
#[derive(Clone, Copy, PartialEq)]
enum Plan {
    Unknowns,
    /// Results that are equal to something, the latest first: from them the start of a loop follows backward.
    Equalities,
    Conditions,
}

/// A term with the parts of its domain that are still to be tried.
struct Split {
    position: usize,
    cases: Vec<Domain>,
}

impl Solver {
    /// Looks for a model with about this much work, and leaves the store as it was.
    pub fn solve(&mut self, work: u64) -> Answer {
        let limit = self.work.saturating_add(work);
        self.push();
        let answer = if self.run_whole_rules().is_ok() { self.label(limit) } else { Answer::Unsat };
        self.pop();
        answer
    }

    fn label(&mut self, limit: u64) -> Answer {
        let mut failures = FxHashMap::default();
        for round in 0u64.. {
            let plan = [Plan::Unknowns, Plan::Equalities, Plan::Conditions][(round % 3) as usize];
            let order = self.decision_order(plan, &failures);
            // Mostly short attempts, and now and then one long enough to exhaust the cases.
            let patience = PATIENCE << (round / 3 + 1).trailing_zeros();
            (self.is_labelling, self.is_exhaustive) = (true, true);
            let answer = self.attempt(&order, patience, limit, &mut failures);
            self.is_labelling = false;
            match answer {
                Some(answer) => return answer,
                None if self.work >= limit => break,
                None => {}
            }
        }
        Answer::Unknown
    }

    /// Values inside the domains that satisfy what one pass without backtracking can.
    pub fn guess(&mut self) -> Model {
        let limit = self.work + WORK_PER_GUESS;
        let mut depth = 0;
        self.is_labelling = true;
        for term in self.decision_order(Plan::Unknowns, &FxHashMap::default()) {
            for _ in 0..GUESSES {
                if self.store.value(term).is_some() || self.work > limit || self.conflict.is_some() {
                    break;
                }
                let value = self.pick(term);
                depth += usize::from(self.decide(term, &Domain::single(self.terms.type_of(term).bits(), value)));
            }
        }
        self.is_labelling = false;
        let model = self.model();
        (0..depth).for_each(|_| self.pop());
        model
    }

    /// Opens a level in which the term lies in `case`, unless that fails.
    fn decide(&mut self, term: Term, case: &Domain) -> bool {
        self.push();
        let holds = self.change(|solver| solver.store.narrow(term, case, "the case is empty")).is_ok();
        if !holds {
            self.pop();
        }
        holds
    }

    /// A depth-first search. `None` if it ran out of patience or work.
    fn attempt(
        &mut self,
        order: &[Term],
        mut patience: u64,
        limit: u64,
        failures: &mut FxHashMap<Term, u32>,
    ) -> Option<Answer> {
        // Each split on the stack has one open level.
        let mut stack: Vec<Split> = Vec::new();
        let answer = 'search: loop {
            let start = stack.last().map_or(0, |split| split.position);
            let mut split = match (start..order.len()).find(|&at| self.store.value(order[at]).is_none()) {
                Some(position) => Split { position, cases: self.cases(order[position]) },
                None => {
                    let model = self.model();
                    if self.satisfies(&model) {
                        break Some(Answer::Sat(model));
                    }
                    self.is_exhaustive = false;
                    patience = patience.saturating_sub(1);
                    Split { position: start, cases: Vec::new() }
                }
            };
            loop {
                let Some(case) = split.cases.pop() else {
                    let Some(outer) = stack.pop() else {
                        break 'search Some(if self.is_exhaustive { Answer::Unsat } else { Answer::Unknown });
                    };
                    self.pop();
                    split = outer;
                    continue;
                };
                if patience == 0 || self.work > limit {
                    break 'search None;
                }
                if self.decide(order[split.position], &case) {
                    stack.push(split);
                    break;
                }
                patience -= 1;
                *failures.entry(order[split.position]).or_default() += 1;
            }
        };
        stack.iter().for_each(|_| self.pop());
        answer
    }

    fn decision_order(&mut self, plan: Plan, failures: &FxHashMap<Term, u32>) -> Vec<Term> {
        self.work += 1 + self.store.cells.len() as u64 / 2;
        let (mut first, mut free, mut bound) = (Vec::new(), Vec::new(), Vec::new());
        for cell in self.store.cells.iter().filter(|cell| self.store.value(cell.term).is_none()) {
            let (term, members) = (cell.term, &self.store.class(cell.term).members);
            let operations = members.iter().filter(|&&member| !self.is_unknown(member));
            if self.is_unknown(term) {
                if operations.clone().next().is_none() { &mut free } else { &mut bound }.push(term);
            }
            let comes_first = match plan {
                Plan::Unknowns => false,
                Plan::Equalities => members[0] == term && members.len() > 1 && operations.count() > 0,
                Plan::Conditions => self.terms.type_of(term) == Type::BOOL && !cell.is_removed,
            };
            if comes_first {
                first.push(term);
            }
        }
        free.shuffle(&mut self.random);
        if self.random.random_ratio(2, 3) {
            free.sort_by_key(|term| std::cmp::Reverse(failures.get(term)));
        }
        if plan == Plan::Equalities {
            first.reverse();
            // The latest equality may be beside the point.
            let skipped =
                if failures.len() > 2 && self.random.random() { self.random.random_range(0..=first.len()) } else { 0 };
            first.drain(..skipped);
            first.truncate(2);
        }
        [first, free, bound].concat()
    }

    /// Whether a model gives the term its value directly.
    fn is_unknown(&self, term: Term) -> bool {
        match *self.terms.node(term) {
            Node::Unknown(_) => true,
            Node::Read(array, _) => matches!(self.terms.array_node(array), ArrayNode::Unknown(_)),
            _ => false,
        }
    }

    /// Parts that together hold the whole domain, the last to be tried first: two halves and one value.
    fn cases(&mut self, term: Term) -> Vec<Domain> {
        let (domain, value) = (*self.store.domain(term), self.pick(term));
        let (width, pieces) = (domain.width(), domain.pieces());
        let middle =
            if pieces.len() > 1 { pieces[pieces.len() / 2 - 1].1 } else { domain.min().midpoint(domain.max()) };
        let halves = [Domain::range(width, 0, middle), Domain::range(width, middle + 1, domain.mask())];
        let rest = |half: &Domain| domain.meet(&half.meet(&Domain::all_but(width, value)).ok()?).ok();
        let mut cases: Vec<Domain> = halves.iter().filter_map(rest).collect();
        cases.shuffle(&mut self.random);
        cases.push(Domain::single(width, value));
        cases
    }

    /// A member of the domain: often a simple one or a bound, where solutions tend to be.
    fn pick(&mut self, term: Term) -> u128 {
        let (domain, ty) = (*self.store.domain(term), self.terms.type_of(term));
        let scale = Scale { order: if ty.is_float() { Order::Float } else { Order::Signed }, width: ty.bits() };
        // NaNs come last, unless nothing else is left.
        let numbers = domain.meet(&scale.between((0, u128::MAX))).ok().filter(|_| self.random.random_ratio(15, 16));
        let domain = numbers.unwrap_or(domain);
        let (low, high) = domain.pieces().choose(&mut self.random).copied().unwrap_or_default();
        let small = self.random.random_range(-16i32..=16);
        let wanted = match self.random.random_range(0..8) {
            0..=2 if ty.is_float() => ty.float_bits(f64::from(small) / f64::from(1 << self.random.random_range(0..3))),
            3 if ty.is_float() => ty.float_bits(self.random.random_range(-100.0..100.0)),
            4 if ty.is_float() => {
                let share: f64 = self.random.random();
                ty.float_bits(ty.float(low) * share + ty.float(high) * (1.0 - share))
            }
            0 | 1 => small as u128 & ty.mask(),
            2 | 3 => domain.min(),
            4 => low + (self.random.random_range(0..=high - low) >> self.random.random_range(0..ty.bits())),
            5 => *[low, high].choose(&mut self.random).unwrap_or(&low),
            _ => self.random.random_range(low..=high),
        };
        if ty.is_float() && !domain.contains(wanted) && self.random.random() {
            // A float's bound is a poor operand: it is seldom a short binary fraction.
            let bits = self.random.random_range(low..=high);
            return domain.member_near(bits & !(ty.mask() >> (ty.bits() / 4)));
        }
        domain.member_near(wanted)
    }

    /// Takes a member of each domain that has several.
    fn model(&mut self) -> Model {
        let mut model = Model::default();
        let mut chosen = FxHashMap::default();
        let mut reads = Vec::new();
        self.work += self.store.cells.len() as u64;
        for position in 0..self.store.cells.len() {
            let term = self.store.cells[position].term;
            if self.is_unknown(term) {
                let root = self.store.root(term);
                let bits =
                    *chosen.entry(root).or_insert_with(|| self.store.value(root).unwrap_or_else(|| self.pick(root)));
                match *self.terms.node(term) {
                    Node::Read(array, index) => reads.push((array, index, bits)),
                    _ => model.set(term, bits),
                }
            }
        }
        for assumption in &self.held {
            if let Assumption::Defined(unknown, contents) = *assumption {
                model.define(unknown, contents);
            }
        }
        for (array, index, bits) in reads {
            let at = self.store.value(index).unwrap_or_else(|| model.value(&self.terms, index));
            model.set_element(array, at as u64, bits);
        }
        model
    }

    fn satisfies(&self, model: &Model) -> bool {
        let mut evaluator = model.evaluator(&self.terms);
        self.held.iter().all(|assumption| match *assumption {
            Assumption::True(condition) => evaluator.value(condition) == 1,
            Assumption::Same(a, b) => evaluator.value(a) == evaluator.value(b),
            Assumption::Defined(..) => true,
            Assumption::SameArrays(a, b) => {
                let indices = self.filled_indices(model, [a, b]);
                indices.into_iter().all(|at| evaluator.element_at(a, at) == evaluator.element_at(b, at))
            }
        })
    }

    /// Every index at which either array may hold something other than 0.
    fn filled_indices(&self, model: &Model, arrays: [Array; 2]) -> Vec<u64> {
        let mut evaluator = model.evaluator(&self.terms);
        let mut indices = Vec::new();
        for part in self.parts_of(arrays) {
            match *self.terms.array_node(part) {
                ArrayNode::Unknown(_) => indices.extend(model.indices(part)),
                ArrayNode::Table(ref table) => indices.extend(0..table.len() as u64),
                ArrayNode::Write { index, .. } => indices.push(evaluator.value(index) as u64),
                ArrayNode::Select(..) => {}
            }
        }
        indices
    }
}
