//! What relations need to know of a function, and of the ranges of its values.

use ir::{BinaryOp, Conversion, EntityRef, Function, Inst, Op, Order, OverflowOp, SecondaryMap, Type, Value};

/// A function's values at one point.
pub struct View<'a> {
    pub outline: &'a Outline<'a>,
    /// Holds what the value can be here. It is asked of dead values too.
    pub range: &'a dyn Fn(Value) -> domains::Value,
}

/// The type and definition of each value, and whether an integer is better read as unsigned.
pub struct Outline<'a> {
    function: &'a Function,
    definitions: SecondaryMap<Value, Option<&'a Op>>,
    unsigned: Vec<bool>,
}

impl<'a> Outline<'a> {
    pub fn of(function: &'a Function) -> Outline<'a> {
        let mut definitions = SecondaryMap::new();
        for inst in function.insts() {
            if let [result] = inst.results[..] {
                definitions[result] = Some(&inst.op);
            }
        }
        let unsigned = unsigned_values(function, |value| matches!(definitions[value], Some(Op::Const(_))));
        Outline { function, definitions, unsigned }
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.function.values[value]
    }

    pub(crate) fn definition(&self, value: Value) -> Option<&'a Op> {
        self.definitions[value]
    }

    /// Either reading is sound. The better one keeps a variable from wrapping as it moves.
    pub(crate) fn is_unsigned(&self, value: Value) -> bool {
        self.unsigned[value.index()] || self.ty(value) == Type::BOOL
    }
}

/// Integers that flow into each other form a class, which is read as most of its operations read it.
fn unsigned_values(function: &Function, is_constant: impl Fn(Value) -> bool) -> Vec<bool> {
    let mut classes = Classes((0..function.values.len()).collect());
    let mut unite = |a: Value, b: Value| {
        if !is_constant(a) && !is_constant(b) && function.values[a] == function.values[b] {
            let root = classes.root(a);
            classes.0[root] = classes.root(b);
        }
    };
    for block in function.blocks.values() {
        for inst in &block.insts {
            match inst.op {
                Op::Binary(..) | Op::Select { .. } => {
                    inst.op.for_each_operand(|operand| unite(operand, inst.results[0]))
                }
                Op::Compare(_, a, b) => unite(a, b),
                _ => {}
            }
        }
        for edge in block.exit.edges() {
            edge.arguments.iter().zip(&function.blocks[edge.block].parameters).for_each(|(&a, &b)| unite(a, b));
        }
    }
    let mut votes = vec![0; function.values.len()];
    for inst in function.insts() {
        inst.op.for_each_operand(|operand| votes[classes.root(operand)] += vote_for_unsigned(inst));
    }
    function.values.keys().map(|value| votes[classes.root(value)] > 0).collect()
}

fn vote_for_unsigned(inst: &Inst) -> i64 {
    match inst.op {
        Op::Overflows(OverflowOp::UAdd | OverflowOp::USub | OverflowOp::UMul, ..) => 2,
        Op::Overflows(..) => -2,
        // A bounds check compares as unsigned, whatever the index is.
        Op::Compare(predicate, ..) if predicate.less != predicate.greater && !inst.synthetic => {
            if predicate.order == Order::Unsigned { 1 } else { -1 }
        }
        Op::Binary(BinaryOp::UDiv | BinaryOp::URem | BinaryOp::LShr, ..) | Op::Convert(Conversion::ZeroExtend, _) => 1,
        Op::Binary(BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr, ..) | Op::Convert(Conversion::SignExtend, _) => -1,
        _ => 0,
    }
}

/// Disjoint sets, as the parent of each value.
struct Classes(Vec<usize>);

impl Classes {
    fn root(&mut self, value: Value) -> usize {
        let mut at = value.index();
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }
}
