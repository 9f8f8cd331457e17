//! The constraints that paths really have, with bounds on the work that they take.

use ir::BinaryOp::*;
use ir::Order::{Float, Signed, Unsigned};
use ir::{BinaryOp, Conversion, MathFn, OverflowOp, Predicate, Type};
use seamline_solve::{Answer, ArrayNode, Conflict, Model, Node, Solver, Term};

struct Problem(Solver);

impl Problem {
    fn unknowns<const N: usize>(seed: u64, ty: Type) -> (Problem, [Term; N]) {
        let mut solver = Solver::new(seed);
        let unknowns = [(); N].map(|()| solver.terms.unknown(ty));
        (Problem(solver), unknowns)
    }

    fn number(&mut self, like: Term, value: f64) -> Term {
        let ty = self.0.terms.type_of(like);
        self.0.terms.constant(ty, if ty.is_float() { ty.float_bits(value) } else { value as i128 as u128 })
    }

    fn binary(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        self.0.terms.term(Node::Binary(op, a, b), self.0.terms.type_of(a))
    }

    fn by(&mut self, op: BinaryOp, a: Term, value: impl Into<f64>) -> Term {
        let b = self.number(a, value.into());
        self.binary(op, a, b)
    }

    fn convert(&mut self, conversion: Conversion, a: Term, ty: Type) -> Term {
        self.0.terms.term(Node::Convert(conversion, a), ty)
    }

    fn assume(&mut self, a: Term, predicate: Predicate, b: Term) -> Result<(), Conflict> {
        let condition = self.0.terms.term(Node::Compare(predicate, a, b), Type::BOOL);
        self.0.assume(condition)
    }

    fn bound(&mut self, a: Term, predicate: Predicate, value: impl Into<f64>) -> Result<(), Conflict> {
        let b = self.number(a, value.into());
        self.assume(a, predicate, b)
    }

    fn checked_difference(&mut self, a: Term, b: Term) -> Term {
        let overflows = self.0.terms.term(Node::Overflows(OverflowOp::SSub, a, b), Type::BOOL);
        self.bound(overflows, Unsigned.eq(), 0).unwrap();
        self.binary(Sub, a, b)
    }

    #[track_caller]
    fn model(&mut self, work: u64) -> Model {
        match self.0.solve(work) {
            Answer::Sat(model) => model,
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn cycles_of_comparisons_fail_at_once() {
    for (order, ty) in [(Signed, Type::I64), (Unsigned, Type::I128), (Float, Type::F64)] {
        for length in [1, 2, 3, 12] {
            let (mut problem, x) = Problem::unknowns::<12>(0, ty);
            x[..length].windows(2).for_each(|pair| problem.assume(pair[0], order.le(), pair[1]).unwrap());
            let before = problem.0.work();
            assert!(problem.assume(x[length - 1], order.lt(), x[0]).is_err());
            assert!(problem.0.work() - before < 50);
        }
    }
}

#[test]
fn equal_floats_need_not_be_identical() {
    let (mut problem, [x, y]) = Problem::unknowns(0, Type::F64);
    problem.assume(x, Float.eq(), y).unwrap();
    let [a, b] = [x, y].map(|float| problem.convert(Conversion::Bitcast, float, Type::I64));
    problem.assume(a, Unsigned.lt(), b).unwrap();
    assert_eq!(problem.model(100_000).value(&problem.0.terms, b), 1 << 63);
}

#[test]
fn slow_convergence_is_cut_off() {
    let (mut problem, [x, y]) = Problem::unknowns(0, Type::I64);
    for term in [x, y] {
        problem.bound(term, Unsigned.lt(), 1e18).unwrap();
    }
    let [above_x, above_y] = [x, y].map(|term| problem.by(Add, term, 1));
    let _ = problem.assume(above_x, Unsigned.lt(), y).and_then(|()| problem.assume(above_y, Unsigned.lt(), x));
    assert!(problem.0.work() < 5_000);
    assert!(!matches!(problem.0.solve(10_000), Answer::Sat(_)));
}

#[test]
fn unrolled_gcd_is_easy() {
    for (steps, period, divisor) in [(7, 2, Some(1_000_003)), (50, 25, Some(1_000_003)), (30, 2, None), (50, 7, None)] {
        for seed in 0..10 {
            let (mut problem, start @ [mut a, mut b]) = Problem::unknowns(seed, Type::I32);
            for term in start {
                problem.bound(term, Signed.ge(), 1).and_then(|()| problem.bound(term, Signed.le(), 2e9)).unwrap();
            }
            for step in 0..steps {
                problem.assume(a, Signed.ne(), b).unwrap();
                if step % period == 0 {
                    problem.assume(a, Signed.lt(), b).unwrap();
                    b = problem.checked_difference(b, a);
                } else {
                    problem.assume(a, Signed.ge(), b).unwrap();
                    a = problem.checked_difference(a, b);
                }
            }
            problem.assume(a, Signed.eq(), b).unwrap();
            divisor.into_iter().for_each(|divisor| problem.bound(a, Signed.eq(), divisor).unwrap());
            let model = problem.model(500_000);
            assert_eq!(model.value(&problem.0.terms, a), model.value(&problem.0.terms, b));
        }
    }
}

#[test]
fn a_chain_of_reads_is_sorted() {
    let (mut problem, []) = Problem::unknowns(0, Type::I32);
    let terms = &mut problem.0.terms;
    let array = terms.unknown_array(Type::I32);
    let reads = [7, 2, 9, 0, 4, 11, 1, 8, 3, 10, 6, 5].map(|index| {
        let index = terms.constant(Type::I64, index);
        terms.term(Node::Read(array, index), Type::I32)
    });
    for (position, &low) in reads.iter().enumerate() {
        reads[position + 1..].iter().for_each(|&high| problem.assume(low, Signed.lt(), high).unwrap());
    }
    let model = problem.model(100_000);
    assert!(reads.map(|read| model.value(&problem.0.terms, read) as i32).is_sorted_by(|a, b| a < b));
}

#[test]
fn a_changed_element_was_written() {
    let (mut problem, [i, j]) = Problem::unknowns(0, Type::I64);
    let terms = &mut problem.0.terms;
    let (before, value) = (terms.unknown_array(Type::I32), terms.constant(Type::I32, 41));
    let after = terms.array(ArrayNode::Write { before, index: i, value }, Type::I32);
    let [old, new] = [before, after].map(|array| terms.term(Node::Read(array, j), Type::I32));
    problem.assume(new, Signed.ne(), old).unwrap();
    assert_eq!(problem.0.known(new), Some(41));
    problem.bound(old, Signed.eq(), 77777).unwrap();
    assert_eq!(problem.model(1_000).value(&problem.0.terms, old), 77777);
    assert!(problem.assume(i, Signed.ne(), j).is_err());
}

#[test]
fn a_hash_is_inverted_without_search() {
    let (mut problem, [key]) = Problem::unknowns(0, Type::I32);
    let product = problem.by(Mul, key, 2_654_435_761u32);
    let shifted = problem.by(LShr, product, 15);
    let mixed = problem.binary(Xor, product, shifted);
    let moved = problem.by(Add, mixed, 12345);
    let hash = problem.by(Mul, moved, 0x2c1b_3c6d);
    problem.bound(hash, Unsigned.eq(), 0x5ea3_11e5).unwrap();
    let product = (problem.0.known(key).unwrap() as u32).wrapping_mul(2_654_435_761);
    assert_eq!((product ^ product >> 15).wrapping_add(12345).wrapping_mul(0x2c1b_3c6d), 0x5ea3_11e5);
}

#[test]
fn the_high_word_bounds_a_float() {
    for (shift, limit, is_dead) in [(LShr, 0x3e40_0000, true), (AShr, 0x7e00_0000, true), (LShr, 0x7ff0_0000, false)] {
        let (mut problem, [x]) = Problem::unknowns(0, Type::F64);
        let bits = problem.convert(Conversion::Bitcast, x, Type::I64);
        let shifted = problem.by(shift, bits, 32);
        let high = problem.convert(Conversion::Truncate, shifted, Type::I32);
        let magnitude = problem.by(And, high, 0x7fff_ffff);
        problem.bound(magnitude, Signed.lt(), limit).unwrap();
        let sum = problem.by(FAdd, x, 1e300);
        assert_eq!(problem.bound(sum, Float.gt().negated(), 1).is_err(), is_dead);
    }
}

#[test]
fn a_float_equation_is_met_exactly() {
    for seed in 0..20 {
        let (mut problem, [x, y]) = Problem::unknowns(seed, Type::F64);
        let square = problem.binary(FMul, x, x);
        let sum = problem.binary(FAdd, square, y);
        for (term, predicate, value) in [(sum, Float.eq(), 2.5), (x, Float.gt(), 1.0), (y, Float.lt(), -7.0)] {
            problem.bound(term, predicate, value).unwrap();
        }
        let model = problem.model(100_000);
        let [x, y] = [x, y].map(|term| f64::from_bits(model.value(&problem.0.terms, term) as u64));
        assert!(x * x + y == 2.5 && x > 1.0 && y < -7.0);
    }
}

#[test]
fn no_proof_rests_on_this_library_or_on_the_bits_of_a_nan() {
    let (mut problem, [x]) = Problem::unknowns(0, Type::F64);
    problem.bound(x, Float.eq(), 1).unwrap();
    problem.0.push();
    let sine = problem.0.terms.term(Node::Math(MathFn::Sin, vec![x]), Type::F64);
    problem.bound(sine, Float.gt(), 1f64.sin()).unwrap();
    assert!(matches!(problem.0.solve(10_000), Answer::Unknown));
    assert!(problem.bound(sine, Float.gt(), 1).is_err());
    problem.0.pop();
    let zero = problem.binary(FSub, x, x);
    let nan = problem.binary(FDiv, zero, zero);
    assert_eq!((problem.0.known(zero), problem.0.known(nan)), (Some(0), None));
}

#[test]
fn a_right_triangle_is_found() {
    for seed in 0..12 {
        let (mut problem, sides) = Problem::unknowns::<3>(seed, Type::I32);
        let [a, b, c] = sides.map(|side| {
            problem.bound(side, Signed.gt(), 0).and_then(|()| problem.bound(side, Signed.lt(), 40_000)).unwrap();
            let wide = problem.convert(Conversion::SignExtend, side, Type::I64);
            problem.binary(Mul, wide, wide)
        });
        problem.bound(sides[0], Signed.gt(), 1000).unwrap();
        let sum = problem.binary(Add, a, b);
        problem.assume(sum, Signed.eq(), c).unwrap();
        let model = problem.model(10_000_000);
        let [a, b, c] = sides.map(|side| model.value(&problem.0.terms, side));
        assert_eq!(a * a + b * b, c * c);
    }
}

#[test]
fn linear_equations_are_eliminated() {
    let solution = [123_456, -7_654_321, 99];
    for seed in 0..10 {
        let (mut problem, x) = Problem::unknowns::<3>(seed, Type::I32);
        let mut state = |factors: [i32; 3], error: i32| {
            let products = [0, 1, 2].map(|at| problem.by(Mul, x[at], factors[at]));
            let sum = products.into_iter().reduce(|a, b| problem.binary(Add, a, b)).unwrap();
            let value: i32 = factors.iter().zip(solution).map(|(factor, x)| factor * x).sum();
            problem.bound(sum, Signed.eq(), value + error).map_or(Answer::Unsat, |()| problem.0.solve(20_000))
        };
        for factors in [[1, 1, 1], [3, -7, 2], [5, 4, -9]] {
            assert!(matches!(state(factors, 0), Answer::Sat(_)));
        }
        assert!(matches!(state([4, -6, 3], 1 << 30), Answer::Unsat));
    }
}
