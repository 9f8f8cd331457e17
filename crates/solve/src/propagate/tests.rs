//! No propagator may remove a solution. Each runs on domains built around sample values, all of whose tuples are tried.

use super::Site;
use crate::model::compute;
use crate::{Node, Terms};
use domains::patterns::{Domain, Exact, keep_exact};
use domains::samples::{Random, binary_ops, conversions, predicate, random, sample};
use ir::{MathFn, OverflowOp, Type, UnaryOp};
use rand::Rng;
use rand::seq::IndexedRandom;

const INTEGERS: [Type; 8] =
    [Type::BOOL, Type::Int(3), Type::Int(4), Type::Int(4), Type::I8, Type::I32, Type::I64, Type::I128];
const FLOATS: [Type; 2] = [Type::F32, Type::F64];
const OVERFLOWS: [OverflowOp; 6] =
    [OverflowOp::SAdd, OverflowOp::UAdd, OverflowOp::SSub, OverflowOp::USub, OverflowOp::SMul, OverflowOp::UMul];

/// A domain that holds the values, and some more.
fn around(random: &mut Random, ty: Type, values: &[u128]) -> Domain {
    let width = ty.bits();
    let mut domain = values.iter().fold(Domain::empty(width), |all, &bits| all.join(&Domain::single(width, bits)));
    match random.random_range(0..8) {
        0 => domain = Domain::full(width),
        1 => domain.add(domain.min(), domain.max()),
        2 => domain = Domain::range(width, domain.min(), domain.max()),
        3 => domain = Domain::full(width).with_bits(domain.zeros, domain.ones),
        4 => {
            domain =
                domain.map(width, |piece| piece).join(&Domain::range(width, sample(random, ty), sample(random, ty)))
        }
        _ => {}
    }
    let domain = Domain::full(width).meet(&domain).unwrap();
    assert!(values.iter().all(|&bits| domain.contains(bits)), "{domain:x?} lacks one of {values:x?}");
    domain
}

/// Domains for the operands, and tuples of their members: all of them for small types.
fn operands(random: &mut Random, types: &[Type], same: bool) -> (Vec<Domain>, Vec<Vec<(Type, u128)>>) {
    let (mut domains, mut tuples) = (Vec::new(), vec![Vec::new()]);
    for &ty in types {
        let mut values: Vec<u128> = (0..random.random_range(1..5)).map(|_| sample(random, ty)).collect();
        let domain = around(random, ty, &values);
        if ty.bits() <= 4 {
            values = (0..=ty.mask()).filter(|&bits| domain.contains(bits)).collect();
        }
        if same {
            return (vec![domain; 2], values.iter().map(|&bits| vec![(ty, bits); 2]).collect());
        }
        domains.push(domain);
        tuples =
            tuples.iter().flat_map(|start| values.iter().map(|&bits| [&start[..], &[(ty, bits)]].concat())).collect();
    }
    (domains, tuples)
}

fn check_with(
    random: &mut Random,
    (node, types, result_type): (&Node, &[Type], Type),
    admits: impl Fn(&[(Type, u128)]) -> bool,
    narrow: impl Fn(&mut Site) -> bool,
) {
    let same = types.len() == 2 && types[0] == types[1] && random.random_ratio(1, 8);
    let (before, tuples) = operands(random, types, same);
    let value = |tuple: &[(Type, u128)]| compute(node, tuple, result_type).unwrap();
    let wanted: Vec<u128> = (0..random.random_range(1..4)).map(|_| value(tuples.choose(random).unwrap())).collect();
    let allowed = around(random, result_type, &wanted);
    let (mut result, mut after) = (allowed, before.clone());
    let is_left = narrow(&mut Site { node, result_type, types, result: &mut result, operands: &mut after, same });
    for tuple in tuples.iter().filter(|tuple| admits(tuple) && allowed.contains(value(tuple))) {
        let is_kept = result.contains(value(tuple)) && tuple.iter().zip(&after).all(|(x, domain)| domain.contains(x.1));
        assert!(
            is_left && is_kept,
            "{node:?} lost {tuple:x?}\n{before:x?}\n{allowed:x?}\nbecame\n{after:x?}\n{result:x?}"
        );
    }
}

fn check(random: &mut Random, node: Node, types: &[Type], result: Type) {
    check_with(random, (&node, types, result), |_| true, |site| site.propagate().is_ok());
}

#[test]
fn operations_on_one_type_keep_every_solution() {
    use UnaryOp::*;
    let (random, x) = (&mut random(1), Terms::default().unknown(Type::BOOL));
    for ty in INTEGERS.into_iter().chain(FLOATS).flat_map(|ty| [ty; 1500]) {
        for &op in binary_ops(ty) {
            check(random, Node::Binary(op, x, x), &[ty, ty], ty);
        }
        let unary: &[UnaryOp] = match ty {
            Type::Int(1..8) => &[LeadingZeros, TrailingZeros, CountOnes, ReverseBits],
            Type::Int(_) => &[LeadingZeros, TrailingZeros, CountOnes, ReverseBits, SwapBytes],
            _ => &[FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, RoundEven],
        };
        unary.iter().for_each(|&op| check(random, Node::Unary(op, x), &[ty], ty));
        for predicate in [(); 3].map(|()| predicate(random, ty)) {
            check(random, Node::Compare(predicate, x, x), &[ty, ty], Type::BOOL);
        }
        check(random, Node::Select(x, x, x), &[Type::BOOL, ty, ty], ty);
    }
}

#[test]
fn overflow_and_its_absence_keep_every_solution() {
    let (random, x) = (&mut random(2), Terms::default().unknown(Type::BOOL));
    for ty in INTEGERS.into_iter().flat_map(|ty| [ty; 1000]) {
        for op in OVERFLOWS {
            let (overflows, exact) = (Node::Overflows(op, x, x), Exact::from(op));
            check(random, overflows.clone(), &[ty, ty], Type::BOOL);
            let fits = |tuple: &[(Type, u128)]| compute(&overflows, tuple, Type::BOOL) == Some(0);
            check_with(random, (&Node::Binary(exact.op, x, x), &[ty, ty], ty), fits, |site| {
                let [a, b] = site.operands else { unreachable!() };
                keep_exact(exact, site.result, a, b, site.same).is_ok()
            });
        }
    }
}

#[test]
fn conversions_keep_every_solution() {
    let (random, x) = (&mut random(3), Terms::default().unknown(Type::BOOL));
    for _ in 0..15_000 {
        let cases = conversions(random, &INTEGERS, &FLOATS);
        cases.into_iter().for_each(|(conversion, from, to)| check(random, Node::Convert(conversion, x), &[from], to));
    }
}

#[test]
fn the_ranges_of_math_functions_hold_for_this_library() {
    use MathFn::*;
    let (random, x) = (&mut random(4), Terms::default().unknown(Type::BOOL));
    let has_only_floats = |function: &&MathFn| !matches!(function, Ldexp | Powi | Jn | Yn | Ilogb | FrexpExponent);
    for &function in MathFn::ALL.iter().filter(has_only_floats) {
        for ty in FLOATS.into_iter().flat_map(|ty| [ty; 200]) {
            check(random, Node::Math(function, vec![x; function.arity()]), &vec![ty; function.arity()], ty);
        }
    }
}
