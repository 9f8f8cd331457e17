//! The values of a program over one cell, as a graph in which decisions are nodes (gated single assignment: Ottenstein,
//! Ballance and Maccabe, 1990).
//!
//! A choice whose sides agree on its boundary is *joined*: from then on it is one continuous value, so paths do not
//! multiply. Any other stays *open* at the top of its value, and later operations go inside it until it can be joined.

use std::rc::Rc;

use domains::{Interval, Lattice, Value};
use ir::{Loc, Op, Order, Predicate, Type, UnaryOp};
use rustc_hash::FxHashMap;
use taylor::Model;

use super::{Measure, tie};
use crate::region::Region;

pub type Id = usize;

/// The work that one cell may take, in nodes and decisions.
const MOST_WORK: u64 = 60_000;
/// How many operations back a decision narrows the values that led to it.
const NARROWING_DEPTH: usize = 4;

pub struct Graph<'a> {
    pub nodes: Vec<Node>,
    pub measure: Measure,
    /// The inputs along which neighbours are compared in this cell.
    pub moving: u64,
    pub input_count: usize,
    /// The decisions that hold where the graph is being built.
    pub facts: Vec<Guard>,
    /// Decisions that are already known not to be provable.
    pub excused: &'a [Loc],
    pub cell: Option<taylor::Cell>,
    pub work: u64,
    /// The last decision that an integer may have stepped at.
    pub last_step: Loc,
    trail: Vec<(Id, Value)>,
    constants: FxHashMap<(Type, u128), Id>,
}

#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    /// Holds the machine's values under the facts.
    pub set: Value,
    /// The inputs that it depends on.
    pub inputs: u64,
    /// Along each input: the slope, or under [`Measure::Steps`] the change from one input to the next.
    pub slopes: Vec<Interval>,
    /// What rounding adds on any one path, and by moving the boundaries that are joined.
    pub error: f64,
    /// How an integer is read for `slopes` to hold.
    pub reading: Order,
    pub flaw: Option<Flaw>,
    pub model: Option<Rc<Model>>,
}

#[derive(Clone)]
pub enum Kind {
    Input,
    Op(Op, Vec<Id>),
    /// The value where the guard holds, then where it does not.
    Choice(Guard, [Id; 2], Seam),
    /// A constant, or a value of which only the bounds are known.
    Bounded,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seam {
    Open,
    Joined,
    /// The guard is the same for any two neighbours.
    Fixed,
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub at: Loc,
    pub predicate: Predicate,
    pub left: Id,
    pub right: Id,
}

/// Why a value is not known to be continuous on its path.
#[derive(Clone, Copy, Debug)]
pub struct Flaw {
    /// Reads on from "it".
    pub reason: &'static str,
    /// None, for a value that comes from elsewhere.
    pub inputs: u64,
}

impl Guard {
    /// The guard that holds on this side: 0 is where `self` does.
    pub fn on(self, side: usize) -> Guard {
        if side == 0 { self } else { Guard { predicate: self.predicate.negated(), ..self } }
    }
}

impl Node {
    /// The numbers in its set, NaN aside.
    pub fn reals(&self) -> Interval {
        self.set.reals(self.reading).unwrap_or(Interval::ALL)
    }

    /// Whether `slopes` holds when it is read in this order.
    pub fn reads_as(&self, order: Order) -> bool {
        self.reading == order
            || self.set.as_constant().is_some()
            || self.set.signed_bounds().is_some_and(|(low, _)| low >= 0)
    }
}

impl<'a> Graph<'a> {
    pub fn new(region: &Region, measure: Measure, excused: &'a [Loc]) -> Graph<'a> {
        let moves = |input: &usize| region[*input].count() > 1 && measure.runs_along(&region[*input]);
        let sides: Vec<Interval> = region.iter().map(|span| span.reals()).collect();
        let has_models = measure == Measure::Slopes && sides.iter().all(|side| side.magnitude() < 1e100);
        let order = [6, 6, 3, 2, 2].get(sides.len()).filter(|_| has_models);
        Graph {
            nodes: Vec::new(),
            measure,
            moving: (0..region.len()).filter(moves).fold(0, |mask, input| mask | 1 << input),
            input_count: region.len(),
            facts: Vec::new(),
            excused,
            cell: order.map(|&order| taylor::Cell::new(&sides, order, true)),
            work: 0,
            last_step: Loc::UNKNOWN,
            trail: Vec::new(),
            constants: FxHashMap::default(),
        }
    }

    /// Once it is, the graph means nothing.
    pub fn is_spent(&self) -> bool {
        self.work > MOST_WORK
    }

    pub fn give_up(&mut self) {
        self.work = self.work.max(MOST_WORK + 1);
    }

    /// A node that depends on nothing.
    pub fn blank(&self, set: Value) -> Node {
        let reading = if set.ty().is_float() { Order::Float } else { Order::Signed };
        let slopes = vec![Interval::ZERO; self.input_count];
        Node { kind: Kind::Bounded, set, inputs: 0, slopes, error: 0.0, reading, flaw: None, model: None }
    }

    pub fn push(&mut self, node: Node) -> Id {
        self.work += 1;
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> Id {
        if let Some(&id) = self.constants.get(&(ty, bits)) {
            return id;
        }
        let id = self.push(self.blank(Value::constant(ty, bits)));
        self.constants.insert((ty, bits), id);
        id
    }

    pub fn inputs_of(&self, guard: &Guard) -> u64 {
        self.nodes[guard.left].inputs | self.nodes[guard.right].inputs
    }

    /// Whether both operands are continuous numbers, so that the guard changes only where they meet.
    pub fn has_tie(&self, guard: &Guard) -> bool {
        [guard.left, guard.right].iter().all(|&id| {
            let node = &self.nodes[id];
            node.flaw.is_none() && !node.set.may_be_nan() && node.reads_as(guard.predicate.order)
        })
    }

    /// The value that `arm` gives on each side of the guard. `None` where no execution gets.
    pub fn choose(&mut self, guard: Guard, mut arm: impl FnMut(&mut Self, usize) -> Option<Id>) -> Option<Id> {
        if let Some(side) = self.decide(&guard) {
            return arm(self, side);
        }
        let arms = [0, 1].map(|side| {
            self.under(guard.on(side), |graph| {
                let id = arm(graph, side)?;
                let id = graph.resolve(id);
                Some((id, graph.nodes[id].set))
            })
        });
        match arms {
            [Some(yes), Some(no)] if yes.0 != no.0 => Some(self.choice(guard, [yes.0, no.0], [yes.1, no.1])),
            [yes, no] => yes.or(no).map(|(id, _)| id),
        }
    }

    fn choice(&mut self, guard: Guard, arms: [Id; 2], sets: [Value; 2]) -> Id {
        let mut node = self.blank(sets[0].join(&sets[1]));
        let [yes, no] = arms.map(|arm| &self.nodes[arm]);
        let deciding = self.inputs_of(&guard);
        node.inputs = yes.inputs | no.inputs | deciding;
        node.slopes = yes.slopes.iter().zip(&no.slopes).map(|(a, b)| a.hull(*b)).collect();
        node.error = yes.error.max(no.error);
        node.flaw = yes.flaw.or(no.flaw);
        let common = [yes.reading, no.reading].into_iter().find(|&order| yes.reads_as(order) && no.reads_as(order));
        node.reading = common.unwrap_or(node.reading);
        let ty = node.set.ty();
        let is_number = if self.measure == Measure::Slopes { ty.is_float() } else { ty != Type::BOOL };
        let is_fixed = deciding & self.moving == 0 && [guard.left, guard.right].iter().all(|&id| self.is_known(id));
        let can_join = is_number && common.is_some() && node.flaw.is_none() && self.has_tie(&guard);
        let seam = if ty == Type::BOOL || arms.iter().any(|&arm| self.open(arm).is_some()) {
            Seam::Open
        } else if is_fixed {
            Seam::Fixed
        } else if can_join && let Some(agreement) = tie::excess(self, Some(&guard), arms, node.reading, 0.0) {
            node.error += agreement.shift;
            Seam::Joined
        } else {
            Seam::Open
        };
        node.kind = Kind::Choice(guard, arms, seam);
        if self.measure == Measure::Steps && is_number && (seam == Seam::Open || common.is_none()) {
            let [yes, no] = sets.map(|set| set.reals(node.reading).unwrap_or(Interval::ALL));
            let is_tame = common.is_some() && !node.set.may_be_nan();
            let across = Interval::symmetric(if is_tame { yes - no } else { Interval::ALL }.magnitude());
            let crossing = if is_tame { deciding } else { node.inputs };
            inputs_in(crossing).for_each(|input| node.slopes[input] = node.slopes[input].hull(across));
            node.flaw = node.flaw.or(self.nodes[guard.left].flaw).or(self.nodes[guard.right].flaw);
            node.kind = Kind::Bounded;
            self.last_step = guard.at;
        }
        self.push(node)
    }

    /// Whether the inputs alone settle it.
    fn is_known(&self, id: Id) -> bool {
        self.nodes[id].flaw.is_none_or(|flaw| flaw.inputs != 0)
    }

    pub fn open(&self, id: Id) -> Option<(Guard, [Id; 2])> {
        match self.nodes[id].kind {
            Kind::Choice(guard, arms, Seam::Open) => Some((guard, arms)),
            _ => None,
        }
    }

    /// Passes through the choices that the facts have settled.
    pub fn resolve(&mut self, mut id: Id) -> Id {
        while let Kind::Choice(guard, arms, seam) = self.nodes[id].kind
            && let Some(side) = self.recall(&guard).or_else(|| (seam == Seam::Open).then(|| self.decide(&guard))?)
        {
            let set = self.nodes[id].set;
            id = arms[side];
            self.narrow(id, &set, 0);
        }
        id
    }

    /// The side of the guard, if it is the same throughout.
    pub fn decide(&self, guard: &Guard) -> Option<usize> {
        let sets = [self.nodes[guard.left].set, self.nodes[guard.right].set];
        let truth = domains::forward(&comparison(guard), &sets, Type::BOOL).as_constant();
        truth.map(|truth| usize::from(truth == 0)).or_else(|| self.recall(guard)).or_else(|| {
            let is_plain = guard.predicate.order == Order::Float && sets.iter().all(|set| set.as_constant().is_none());
            let gap = is_plain.then(|| self.difference([guard.left, guard.right]))??;
            let holds = if gap.lo > 0.0 { guard.predicate.greater } else { guard.predicate.less };
            (!gap.contains(0.0)).then_some(usize::from(!holds))
        })
    }

    fn recall(&self, guard: &Guard) -> Option<usize> {
        self.facts.iter().rev().find_map(|fact| {
            let known = match (fact.left, fact.right) {
                operands if operands == (guard.left, guard.right) => fact.predicate,
                operands if operands == (guard.right, guard.left) => fact.predicate.swapped(),
                _ => return None,
            };
            let cases = |p: Predicate| [p.less, p.equal, p.greater, p.unordered];
            let implies = |p: Predicate| cases(known).iter().zip(cases(p)).all(|(&known, asked)| asked || !known);
            (0..2).find(|&side| known.order == guard.predicate.order && implies(guard.on(side).predicate))
        })
    }

    /// Bounds the first float less the second by their Taylor models.
    pub fn difference(&self, pair: [Id; 2]) -> Option<Interval> {
        let cell = self.cell.as_ref()?;
        let [a, b] = pair.map(|id| self.model(cell, id));
        (a.is_finite() && b.is_finite()).then(|| cell.range(&cell.sub(&a, &b, taylor::EXACT)))
    }

    pub fn model(&self, cell: &taylor::Cell, id: Id) -> Rc<Model> {
        let node = &self.nodes[id];
        match (&node.model, node.set.as_constant()) {
            (Some(model), _) => model.clone(),
            (None, Some(bits)) => Rc::new(cell.constant(node.set.ty().float(bits), node.set.ty())),
            (None, None) => Rc::new(cell.any(&node.set)),
        }
    }

    /// Does `work` where the guard holds.
    pub fn under<T>(&mut self, guard: Guard, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.apart(|graph| if graph.assume(guard) { work(graph) } else { None })
    }

    /// Does `work`, and forgets what it assumed.
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (facts, trail) = (self.facts.len(), self.trail.len());
        let result = work(self);
        self.facts.truncate(facts);
        for (id, set) in self.trail.drain(trail..).rev() {
            self.nodes[id].set = set;
        }
        result
    }

    /// False if the guard cannot hold. Sets keep the boundary itself, as each side has to be continuous up to there.
    pub fn assume(&mut self, guard: Guard) -> bool {
        self.work += 1;
        let closed = Guard { predicate: Predicate { equal: true, ..guard.predicate }, ..guard };
        let mut sets = [self.nodes[guard.left].set, self.nodes[guard.right].set];
        if self.is_spent() || !domains::backward(&comparison(&closed), &mut sets, &Value::boolean(true)) {
            return false;
        }
        self.facts.push(guard);
        self.narrow(guard.left, &sets[0], NARROWING_DEPTH);
        self.narrow(guard.right, &sets[1], NARROWING_DEPTH);
        true
    }

    /// The operation that made a value, `fabs` included.
    fn origin(&self, id: Id) -> Option<(Op, Vec<Id>)> {
        match &self.nodes[id].kind {
            Kind::Op(op, operands) => Some((op.clone(), operands.clone())),
            &Kind::Choice(Guard { predicate, left, right, .. }, [yes, no], _) => {
                let is_negation =
                    matches!(&self.nodes[yes].kind, Kind::Op(Op::Unary(UnaryOp::FNeg, _), of) if of[0] == left);
                let is_sign = predicate == Order::Float.lt() && self.nodes[right].reals() == Interval::ZERO;
                (is_negation && is_sign && no == left)
                    .then(|| (Op::Unary(UnaryOp::FAbs, ir::Value::from_u32(0)), vec![left]))
            }
            _ => None,
        }
    }

    pub fn narrow(&mut self, id: Id, to: &Value, depth: usize) {
        let old = self.nodes[id].set;
        let set = old.meet(to);
        if set == old || set.is_bottom() {
            return;
        }
        self.trail.push((id, old));
        self.nodes[id].set = set;
        if let Some((op, operands)) = self.origin(id)
            && depth > 0
        {
            let mut sets: Vec<Value> = operands.iter().map(|&operand| self.nodes[operand].set).collect();
            if domains::backward(&op, &mut sets, &set) {
                for (operand, set) in operands.into_iter().zip(sets) {
                    self.narrow(operand, &one_step_wider(&set), depth - 1);
                }
            }
        }
    }
}

/// A boundary may lie between two numbers.
fn one_step_wider(set: &Value) -> Value {
    let ty = set.ty();
    let around = match ty {
        Type::F32 => set
            .float_bounds()
            .map(|(low, high)| Value::floats(ty, (low as f32).next_down().into(), (high as f32).next_up().into())),
        Type::F64 => set.float_bounds().map(|(low, high)| Value::floats(ty, low.next_down(), high.next_up())),
        _ => set.signed_bounds().map(|(low, high)| Value::signed(ty, low.saturating_sub(1), high.saturating_add(1))),
    };
    around.map_or(*set, |around| around.join(set))
}

fn comparison(guard: &Guard) -> Op {
    let [first, second] = [0, u32::from(guard.left != guard.right)].map(ir::Value::from_u32);
    Op::Compare(guard.predicate, first, second)
}

pub fn inputs_in(mask: u64) -> impl Iterator<Item = usize> {
    (0..(u64::BITS - mask.leading_zeros()) as usize).filter(move |input| mask >> input & 1 == 1)
}
