//! Applies operations to the graph's values. One that hides a decision, such as `fabs` or `floor`, becomes a choice.

use domains::{Interval, Lattice, Value};
use ir::{BinaryOp, Conversion, Loc, MathFn, Op, Order, Predicate, Type, UnaryOp};

use super::Measure;
use super::graph::{Flaw, Graph, Guard, Id, Kind};

/// A staircase with more steps than this in one cell has the cell split.
const MOST_STAIRS: f64 = 16.0;

/// An operand's place in an operation that the program does not have.
fn operand(index: u32) -> ir::Value {
    ir::Value::from_u32(index)
}

impl Graph<'_> {
    /// `None` where no execution gets.
    pub fn apply(&mut self, op: &Op, operands: &[Id], ty: Type, at: Loc) -> Option<Id> {
        if let (Op::Select { .. }, &[condition, yes, no]) = (op, operands) {
            return self.select(condition, [yes, no], at);
        }
        self.inside(operands, &mut |graph, operands| graph.apply_plainly(op, operands, ty, at))
    }

    /// Gives `work` the operands on each side of their open choices.
    fn inside(&mut self, operands: &[Id], work: &mut dyn FnMut(&mut Self, &[Id]) -> Option<Id>) -> Option<Id> {
        let mut operands: Vec<Id> = operands.iter().map(|&id| self.resolve(id)).collect();
        let Some((place, (guard, arms))) = (0..operands.len()).find_map(|i| Some((i, self.open(operands[i])?))) else {
            return work(self, &operands);
        };
        self.choose(guard, |graph, side| {
            operands[place] = arms[side];
            graph.inside(&operands, work)
        })
    }

    fn select(&mut self, condition: Id, values: [Id; 2], at: Loc) -> Option<Id> {
        self.inside(&[condition], &mut |graph, condition| {
            let guard = graph.truth(condition[0], at);
            graph.choose(guard, |_, side| Some(values[side]))
        })
    }

    /// The guard that a condition is not 0.
    pub fn truth(&mut self, condition: Id, at: Loc) -> Guard {
        Guard { at, predicate: Order::Unsigned.ne(), left: condition, right: self.constant(Type::BOOL, 0) }
    }

    pub fn look_up(&mut self, table: &[u128], index: Id, ty: Type) -> Option<Id> {
        self.inside(&[index], &mut |graph, index| {
            let index = graph.nodes[index[0]].clone();
            let (first, last) = index.set.unsigned_bounds()?;
            if last >= table.len() as u128 {
                let flaw = index.flaw.unwrap_or(Flaw { reason: "may read outside a table", inputs: index.inputs });
                return Some(graph.rough(Value::top(ty), index.inputs, Some(flaw)));
            }
            let entries = table[first as usize..=last as usize].iter().map(|&bits| Value::constant(ty, bits));
            graph.work += (last - first) as u64 / 8;
            let set = entries.reduce(|all, entry| all.join(&entry))?;
            Some(graph.rough(set, index.inputs, index.flaw))
        })
    }

    fn apply_plainly(&mut self, op: &Op, operands: &[Id], ty: Type, at: Loc) -> Option<Id> {
        let is_number = operands.iter().all(|&id| !self.nodes[id].set.may_be_nan());
        let guard = |predicate: Predicate, left: Id, right: Id| Guard { at, predicate, left, right };
        match (op, operands) {
            (&Op::Compare(predicate, ..), &[a, b]) => {
                self.choose(guard(predicate, a, b), |graph, side| Some(graph.constant(Type::BOOL, (side == 0).into())))
            }
            _ if !is_number => self.compute(op, operands, ty, at),
            (Op::Unary(UnaryOp::FAbs, _), &[a]) if self.nodes[a].reals() == Interval::ZERO => {
                Some(self.constant(ty, 0))
            }
            (Op::Unary(UnaryOp::FAbs, _), &[a]) => {
                let zero = self.constant(ty, 0);
                self.choose(guard(Order::Float.lt(), a, zero), |graph, side| graph.signed(a, side == 0, at))
            }
            (Op::Math(MathFn::Fmin, _), &[a, b]) => self.choose(guard(Order::Float.lt(), a, b), |_, i| Some([a, b][i])),
            (Op::Math(MathFn::Fmax, _), &[a, b]) => self.choose(guard(Order::Float.gt(), a, b), |_, i| Some([a, b][i])),
            (Op::Math(MathFn::Fdim, _), &[a, b]) => self.choose(guard(Order::Float.gt(), a, b), |graph, side| {
                let difference = Op::Binary(BinaryOp::FSub, operand(0), operand(1));
                if side == 0 { graph.compute(&difference, &[a, b], ty, at) } else { Some(graph.constant(ty, 0)) }
            }),
            (Op::Binary(BinaryOp::CopySign, ..), &[a, b]) if self.nodes[b].reals() != Interval::ZERO => {
                let size = self.apply(&Op::Unary(UnaryOp::FAbs, operand(0)), &[a], ty, at)?;
                let (low, high) = self.nodes[b].set.signed_bounds()?;
                if low >= 0 || high < 0 {
                    return self.signed(size, high < 0, at);
                }
                // Both signs occur, if only as zeros, so the guard must leave both sides possible.
                let predicate = if self.nodes[b].reals().lo == 0.0 { Order::Float.le() } else { Order::Float.lt() };
                let zero = self.constant(ty, 0);
                self.choose(guard(predicate, b, zero), |graph, side| graph.signed(size, side == 0, at))
            }
            _ => match self.staircase(op, operands, ty) {
                Some(stairs) => self.climb(op, operands, stairs, ty, at),
                None => self.compute(op, operands, ty, at),
            },
        }
    }

    fn signed(&mut self, value: Id, is_negated: bool, at: Loc) -> Option<Id> {
        let ty = self.nodes[value].set.ty();
        if is_negated { self.apply(&Op::Unary(UnaryOp::FNeg, operand(0)), &[value], ty, at) } else { Some(value) }
    }

    /// The whole numbers that a rounding operation, or the quotient in an `fmod`, may give, if they are few.
    fn staircase(&self, op: &Op, operands: &[Id], ty: Type) -> Option<[f64; 2]> {
        let value = &self.nodes[*operands.first()?];
        let stairs = match op {
            _ if self.measure == Measure::Steps || value.flaw.is_some() || !is_staircase(op) => return None,
            Op::Math(MathFn::Fmod, _) => {
                let period = self.nodes[operands[1]].reals().as_point().filter(|&period| period > 0.0)?;
                let quotient = value.reals() / Interval::point(period);
                Interval::new(quotient.lo.trunc(), quotient.hi.trunc())
            }
            Op::Convert(Conversion::FloatToUnsigned, _) => {
                domains::forward(op, &[value.set], ty).reals(Order::Unsigned)?
            }
            _ => domains::forward(op, &[value.set], ty).reals(Order::Signed)?,
        };
        // Each threshold, which may be a half, has to be a number of the type.
        let limit = if value.set.ty() == Type::F32 { 4e6 } else { 2e15 };
        (stairs.hi - stairs.lo <= MOST_STAIRS && stairs.magnitude() < limit).then_some([stairs.lo, stairs.hi])
    }

    fn climb(&mut self, op: &Op, operands: &[Id], [low, high]: [f64; 2], ty: Type, at: Loc) -> Option<Id> {
        let value = operands[0];
        let from = self.nodes[value].set.ty();
        // A fused `value - stair * period` is the remainder exactly.
        let remainder = |graph: &mut Self, stair: f64| {
            let factor = graph.constant(ty, ty.float_bits(-stair));
            graph.compute(&Op::Math(MathFn::Fma, (0..3).map(operand).collect()), &[factor, operands[1], value], ty, at)
        };
        if low == high {
            return match op {
                Op::Math(MathFn::Fmod, _) => remainder(self, low),
                Op::Convert(..) => Some(self.constant(ty, low as i128 as u128 & ty.mask())),
                _ if low != 0.0 => Some(self.constant(ty, ty.float_bits(low))),
                _ => {
                    let mut zero = self.blank(Value::floats(ty, 0.0, 0.0));
                    zero.inputs = self.nodes[value].inputs;
                    Some(self.push(zero))
                }
            };
        }
        let stair = ((low + high + 1.0) / 2.0).floor();
        let (threshold, is_strict) = match op {
            Op::Unary(UnaryOp::Floor, _) => (stair, true),
            Op::Unary(UnaryOp::Ceil, _) => (stair - 1.0, false),
            Op::Unary(UnaryOp::RoundEven, _) => (stair - 0.5, stair % 2.0 == 0.0),
            Op::Math(MathFn::Round, _) => (stair - 0.5, stair > 0.0),
            _ if stair > 0.0 => (stair, true),
            _ => (stair - 1.0, false),
        };
        let (left, right) = match op {
            Op::Math(MathFn::Fmod, _) => (remainder(self, threshold)?, self.constant(ty, 0)),
            _ => (value, self.constant(from, from.float_bits(threshold))),
        };
        let predicate = if is_strict { Order::Float.lt() } else { Order::Float.le() };
        self.choose(Guard { at, predicate, left, right }, |graph, side| {
            match (op, [[low, stair - 1.0], [stair, high]][side]) {
                // The guard has narrowed this very node.
                (Op::Math(MathFn::Fmod, _), [low, high]) if low == high && low == threshold => Some(left),
                (_, stairs) => graph.climb(op, operands, stairs, ty, at),
            }
        })
    }

    /// Narrows a value that was computed before the facts were known.
    pub fn refresh(&mut self, id: Id, depth: usize) {
        if let Kind::Op(op, operands) = self.nodes[id].kind.clone()
            && depth > 0
        {
            operands.iter().for_each(|&operand| self.refresh(operand, depth - 1));
            let sets: Vec<Value> = operands.iter().map(|&operand| self.nodes[operand].set).collect();
            self.narrow(id, &domains::forward(&op, &sets, self.nodes[id].set.ty()), 0);
        }
    }
}

/// Whether it is constant, or for `fmod` linear, between jumps.
pub fn is_staircase(op: &Op) -> bool {
    matches!(
        op,
        Op::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::RoundEven, _)
            | Op::Math(MathFn::Round | MathFn::Fmod, _)
            | Op::Convert(Conversion::FloatToSigned | Conversion::FloatToUnsigned, _)
    )
}
