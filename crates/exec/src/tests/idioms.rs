//! Shapes that an optimiser recognises, and that random programs seldom have, in every machine width.

use ir::{BinaryOp, Conversion, Op, Order, Phase, Type, Value};
use rand::SeedableRng;

use super::generator::{INTEGER_OPS, Random, interesting, show};
use super::{Draft, executors};
use crate::Outcome;

/// Minimum, maximum, absolute value, sign, masks and three-way comparison.
fn choices(d: &mut Draft, a: Value, b: Value) -> Vec<Value> {
    let ty = d.type_of(a);
    let [zero, one, ones] = [0, 1, -1].map(|value| d.int(ty, value));
    let negated = d.binary(BinaryOp::Sub, zero, a);
    let mut results = Vec::new();
    for order in [Order::Signed, Order::Unsigned] {
        for predicate in [order.lt(), order.le(), order.gt(), order.ge(), order.eq(), order.ne()] {
            let (to_b, to_zero) = (d.compare(predicate, a, b), d.compare(predicate, a, zero));
            let differs = d.compare(order.ne(), a, b);
            let differs = d.resize(differs, ty, false);
            for (condition, yes, no) in
                [(to_b, a, b), (to_zero, a, negated), (to_b, one, zero), (to_zero, ones, zero), (to_b, ones, differs)]
            {
                results.extend([d.select(condition, yes, no), d.select(condition, no, yes)]);
            }
            results.extend([d.resize(to_b, ty, true), d.resize(to_zero, ty, true)]);
        }
    }
    results
}

/// Pairs of operations that share an operand, constant operands, rotations, and the branch-free absolute value.
fn combinations(d: &mut Draft, a: Value, b: Value) -> Vec<Value> {
    use BinaryOp::*;
    let ty = d.type_of(a);
    let constants = [0, 1, -1, 7, 8, -8, (ty.bits() - 1).into(), 1 << (ty.bits() - 1)].map(|value| d.int(ty, value));
    let mut results = Vec::new();
    for op in INTEGER_OPS {
        let inner = d.binary(op, a, b);
        results.extend([Add, Sub, And, Or, Xor].map(|outer| d.binary(outer, inner, a)));
        results.extend(constants.map(|constant| d.binary(op, a, constant)));
    }
    let width = d.int(ty, ty.bits().into());
    for amount in [b, constants[3], constants[4]] {
        let rest = d.binary(Sub, width, amount);
        let (high, low) = (d.binary(Shl, a, amount), d.binary(LShr, a, rest));
        results.extend([d.binary(Or, high, low), d.binary(AShr, high, amount), d.binary(LShr, high, amount)]);
    }
    let sign = d.binary(AShr, a, constants[6]);
    let flipped = d.binary(Xor, a, sign);
    results.push(d.binary(Sub, flipped, sign));
    results
}

/// The high half of a product, as contracts and fixed-point code compute it.
fn wide_products(d: &mut Draft, a: Value, b: Value) -> Vec<Value> {
    let width = d.type_of(a).bits();
    let wide = Type::Int((2 * width).min(128) as u8);
    let product = |signed| {
        let (a, b, half) = (d.resize(a, wide, signed), d.resize(b, wide, signed), d.int(wide, width.into()));
        let product = d.binary(BinaryOp::Mul, a, b);
        let high = d.binary(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, product, half);
        d.resize(high, Type::Int(width as u8), false)
    };
    [false, true].map(product).into()
}

fn operand(d: &mut Draft, first_cell: i64, ty: Type) -> Value {
    let [low, high] = [first_cell, first_cell + 1].map(|cell| {
        let half = d.input(cell, Type::I64);
        d.convert(Conversion::ZeroExtend, half, Type::I128)
    });
    let half = d.int(Type::I128, 64);
    let high = d.binary(BinaryOp::Shl, high, half);
    let whole = d.binary(BinaryOp::Or, high, low);
    d.resize(whole, ty, false)
}

#[test]
fn idioms_compile_and_agree() {
    let mut random = Random::seed_from_u64(0);
    for ty in [1, 8, 16, 24, 32, 64, 96, 128].map(Type::Int) {
        let mut all = executors(|d| {
            d.effect(Op::Phase(Phase::Subject));
            let (a, b) = (operand(d, 0, ty), operand(d, 2, ty));
            for result in [choices(d, a, b), combinations(d, a, b), wide_products(d, a, b)].concat() {
                show(d, result);
            }
        });
        for _ in 0..300 {
            let cells = [(); 2].map(|()| interesting(&mut random, ty)).map(|bits| [bits as u64, (bits >> 64) as u64]);
            assert_eq!(all.run(cells.as_flattened()).outcome, Outcome::Returned);
        }
    }
}
