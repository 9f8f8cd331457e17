mod code;
mod random;

use std::sync::atomic::Ordering;

use ir::BinaryOp::{Add, FAdd, FMul, Mul, Sub};
use ir::Order::{Float, Signed};
use ir::{Exit, Op, Type};
use subject::Primitive;

use crate::*;
use code::Code;

fn run(code: Code) -> Proof {
    prove(&code.finish(), &Request::default(), |_| Vec::new())
}

fn run_with(code: Code, domain: Domain) -> Proof {
    prove(&code.finish(), &Request { domain: Some(domain), ..Request::default() }, |_| Vec::new())
}

fn ints(low: i128, high: i128) -> Range {
    Range::Int { low, high }
}

fn is_open(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Open { .. })
}

fn factorial(low: i128, high: i128) -> Code {
    let mut code = Code::new();
    let (n, one) = (code.input(low, high), code.int(1));
    code.repeat(
        [n, one],
        |c, [n, _]| c.test(Signed.ne(), n, 0),
        |c, [n, f]| {
            let f = c.checked(Mul, f, n);
            [c.checked(Sub, n, one), f]
        },
    );
    code.sometime(|c| c.b.int(Type::BOOL, 1));
    code
}

#[test]
fn factorial_needs_a_small_natural_number() {
    let proof = run(factorial(i32::MIN.into(), i32::MAX.into()));
    assert_eq!(proof.necessary, Some(vec![ints(0, 12)]));
    assert_eq!(proof.failing, [[ints(i32::MIN.into(), -1)], [ints(13, i32::MAX.into())]]);
    assert_eq!(run(factorial(i32::MIN.into(), -1)).necessary, None);
    assert_eq!(run(factorial(0, 12)).checks, [Verdict::Proved(Domain::Partitions), Verdict::Proved(Domain::Intervals)]);
    assert!(is_open(&run(factorial(0, 13)).checks[0]));
    assert!(run(factorial(1, 0)).unsatisfiable);
}

fn passes(targets: &[i128]) -> Code {
    let mut code = Code::new();
    let (i, one) = (code.input(-1000, 1000), code.int(1));
    code.repeat(
        [i],
        |c, [i]| c.test(Signed.le(), i, 100),
        |c, [i]| {
            let i = c.checked(Add, i, one);
            targets.iter().for_each(|&target| c.sometime(|c| c.test(Signed.eq(), i, target)));
            [i]
        },
    );
    code
}

#[test]
fn every_goal_must_be_met() {
    assert_eq!(run(passes(&[10])).necessary, Some(vec![ints(-1000, 9)]));
    assert_eq!(run(passes(&[10, -5])).necessary, Some(vec![ints(-1000, -6)]));
    assert_eq!(run(passes(&[10, 102])).necessary, None);
}

#[test]
fn invariants_must_hold_after_the_goal_and_are_not_proved_from_it() {
    let mut code = Code::new();
    let x = code.input(0, 100);
    code.sometime(|c| c.test(Signed.ge(), x, 10));
    code.always(|c| c.test(Signed.le(), x, 20));
    code.always(|c| c.test(Signed.ge(), x, 10));
    let proof = run(code);
    assert_eq!(proof.necessary, Some(vec![ints(10, 20)]));
    assert_eq!(proof.checks[1], Verdict::Open { fails_if_reached: false, suspects: vec![ints(0, 9)] });
}

#[test]
fn an_endless_execution_can_meet_a_goal() {
    let mut code = Code::new();
    let x = code.input(0, 100);
    code.repeat(
        [],
        |c, []| c.b.int(Type::BOOL, 1),
        |c, []| {
            c.sometime(|c| c.test(Signed.lt(), x, 7));
            []
        },
    );
    assert_eq!(run(code).necessary, Some(vec![ints(0, 6)]));
}

#[test]
fn a_bound_on_an_index_limits_the_count() {
    let mut code = Code::new();
    let (n, zero, one) = (code.input(-5, 1 << 30), code.int(0), code.int(1));
    code.repeat(
        [zero],
        |c, [i]| c.b.compare(Signed.lt(), i, n),
        |c, [i]| {
            c.always(|c| c.test(Signed.lt(), i, 100));
            [c.checked(Add, i, one)]
        },
    );
    let proof = run_with(code, Domain::Intervals);
    assert_eq!(proof.necessary, Some(vec![ints(-5, 100)]));
    assert_eq!(proof.checks[0], Verdict::Open { fails_if_reached: false, suspects: vec![ints(101, 1 << 30)] });
}

/// `x = 0; loop { x = x - 600 == 0 ? 0 : x + 1; }`, with the specification `x - limit <= 0`. No
/// comparison gives a threshold near 600.
fn wrapping_counter(limit: usize, is_checked: bool) -> Code {
    let mut code = Code::new();
    let (zero, one, last) = (code.int(0), code.int(1), code.int(600));
    code.repeat(
        [zero],
        |c, _| c.b.int(Type::BOOL, 1),
        |c, [x]| {
            c.watch(x);
            if is_checked {
                let over = c.int(limit as i128);
                let over = c.b.binary(Sub, x, over);
                c.always(|c| c.test(Signed.le(), over, 0));
            }
            let distance = c.b.binary(Sub, x, last);
            let (wraps, next) = (c.test(Signed.eq(), distance, 0), c.b.binary(Add, x, one));
            [c.b.select(wraps, zero, next)]
        },
    );
    code
}

#[test]
fn only_the_precise_fixpoint_check_proves_a_wrapping_counter() {
    let naive = run_with(wrapping_counter(600, false), Domain::Intervals).watches[0].forward;
    assert!(matches!(naive, Seen::Within(Range::Int { high: 601.., .. })), "{naive:?}");
    assert_eq!(run_with(wrapping_counter(600, true), Domain::Intervals).checks, [Verdict::Proved(Domain::Intervals)]);
    assert!(is_open(&run(wrapping_counter(599, true)).checks[0]), "the specification is wrong");
}

fn mccarthy(high: i128) -> Code {
    let mut code = Code::new();
    let function = code.function(|c, own, n| {
        let is_large = c.test(Signed.gt(), n, 100);
        let (ten, eleven) = (c.int(10), c.int(11));
        c.choose(
            is_large,
            |c| c.checked(Sub, n, ten),
            |c| {
                let more = c.checked(Add, n, eleven);
                let inner = c.call(own, more);
                c.call(own, inner)
            },
        )
    });
    let n = code.input(-1000, high);
    let result = code.call(function, n);
    code.always(|c| c.test(Signed.eq(), result, 91));
    code
}

#[test]
fn recursion_is_summarised_by_context() {
    assert_eq!(run(mccarthy(101)).checks, vec![Verdict::Proved(Domain::Intervals); 3]);
    assert!(is_open(&run(mccarthy(102)).checks[2]));
}

#[test]
fn the_ladder_stops_at_the_rung_that_settles_all() {
    let mut code = Code::new();
    let (n, zero, one, three) = (code.input(0, 100_000), code.int(0), code.int(1), code.int(3));
    let [i, sum] = code.repeat(
        [zero, zero],
        |c, [i, _]| c.b.compare(Signed.lt(), i, n),
        |c, [i, sum]| [c.checked(Add, i, one), c.b.binary(Add, sum, three)],
    );
    code.always(|c| c.b.compare(Signed.eq(), i, n));
    let triple = code.b.binary(Mul, three, n);
    code.always(|c| c.b.compare(Signed.eq(), sum, triple));
    let universal = code.finish();
    let proof = prove(&universal, &Request::default(), |_| Vec::new());
    assert_eq!(proof.checks, [Domain::Intervals, Domain::Octagons, Domain::Polyhedra].map(Verdict::Proved));
    assert_eq!((proof.domains.last(), proof.stop), (Some(&Domain::Polyhedra), Stop::Settled));
}

#[test]
fn a_constant_count_is_unrolled_in_full() {
    let mut code = Code::new();
    let (zero, one, start) = (code.int(0), code.int(1), code.b.float(Type::F64, 0.0));
    let [_, sum] = code.repeat(
        [zero, start],
        |c, [i, _]| c.test(Signed.lt(), i, 1000),
        |c, [i, sum]| {
            let step = c.b.float(Type::F64, 0.1);
            [c.b.binary(Add, i, one), c.b.binary(FAdd, sum, step)]
        },
    );
    let exact = code.b.float(Type::F64, (0..1000).fold(0.0, |sum, _| sum + 0.1));
    code.always(|c| c.b.compare(Float.eq(), sum, exact));
    assert_eq!(run(code).checks, [Verdict::Proved(Domain::Partitions)]);
}

#[test]
fn a_second_order_filter_is_bounded() {
    let mut code = Code::new();
    let [zero, a, b, limit] = [0.0, 1.5, -0.7, 100.0].map(|number| code.b.float(Type::F64, number));
    code.repeat(
        [zero, zero],
        |c, _| c.primitive(Primitive::Any, &[], &[Type::BOOL])[0],
        |c, [y1, y2]| {
            let (x, bound) = (c.primitive(Primitive::Any, &[], &[Type::F64])[0], c.b.float(Type::F64, 1.0));
            let size = c.b.unary(ir::UnaryOp::FAbs, x);
            let is_small = c.b.compare(Float.le(), size, bound);
            c.b.effect(Op::Assume(is_small));
            let (first, second) = (c.b.binary(FMul, a, y1), c.b.binary(FMul, b, y2));
            let sum = c.b.binary(FAdd, first, second);
            let y = c.b.binary(FAdd, sum, x);
            c.always(|c| c.b.compare(Float.le(), y, limit));
            [y, y1]
        },
    );
    assert_eq!(run(code).checks, [Verdict::Proved(Domain::Filters)]);
}

#[test]
fn bags_and_tables_hold_the_join_of_their_contents() {
    let mut code = Code::new();
    let (index, three) = (code.input(1, 2), code.int(3));
    let index = code.b.resize(index, Type::I64, true);
    let entry = code.primitive(Primitive::Table(vec![99, 5, 7, 99]), &[index], &[Type::I32])[0];
    let empty = code.primitive(Primitive::EmptyBag, &[], &[Type::Ptr])[0];
    let bag = code.primitive(Primitive::Insert, &[empty, entry], &[Type::Ptr])[0];
    for arguments in [&[bag][..], &[bag, three], &[empty, three], &[empty]] {
        let picked = code.primitive(Primitive::Pick, arguments, &[Type::I32])[0];
        code.watch(picked);
    }
    let seen: Vec<Seen> = run(code).watches.iter().map(|watched| watched.forward).collect();
    assert_eq!(seen[..3], [ints(5, 7), ints(3, 7), ints(3, 3)].map(Seen::Within));
    assert_eq!(seen[3], Seen::Unreachable);
}

#[test]
fn unsupported_code_proves_nothing_unless_it_is_dead() {
    for (from, is_reached) in [(50, true), (101, false)] {
        let mut code = Code::new();
        let x = code.input(0, 100);
        let (escapes, [away, on]) = (code.test(Signed.ge(), x, from), [(); 2].map(|()| code.b.add_block(&[])));
        code.b.branch(escapes, away, on);
        code.b.block = away;
        code.b.exit(Exit::Unsupported("uses inline assembly".into()));
        code.b.block = on;
        code.always(|c| c.test(Signed.ge(), x, 0));
        code.always(|c| c.test(Signed.lt(), x, 0));
        let proof = run(code);
        assert_eq!(is_open(&proof.checks[0]), is_reached);
        assert_eq!(proof.necessary, is_reached.then(|| vec![ints(50, 100)]));
        assert_eq!(proof.stop == Stop::Unsupported("uses inline assembly".into()), is_reached);
    }
}

#[test]
fn a_spent_budget_or_an_interrupt_proves_nothing() {
    let universal = passes(&[10]).finish();
    let interrupted = Request::default();
    interrupted.interrupt.store(true, Ordering::Relaxed);
    for (request, stop) in
        [(Request { work: Some(0), ..Request::default() }, Stop::Budget), (interrupted, Stop::Interrupted)]
    {
        let proof = prove(&universal, &request, |_| Vec::new());
        assert!(is_open(&proof.checks[0]) && proof.necessary.is_some());
        assert_eq!(proof.stop, stop);
    }
}

#[test]
fn a_violated_check_is_settled() {
    let proof = prove(&factorial(0, 13).finish(), &Request::default(), |proof| {
        assert!(is_open(&proof.checks[0]));
        vec![0]
    });
    assert_eq!(proof.stop, Stop::Settled);
}

#[test]
fn relations_bound_the_inputs_that_meet_a_goal() {
    let mut code = Code::new();
    let (n, zero, one) = (code.input(0, 1 << 30), code.int(0), code.int(1));
    let [_, count] = code.repeat(
        [n, zero],
        |c, [left, _]| c.test(Signed.gt(), left, 0),
        |c, [left, count]| [c.checked(Sub, left, one), c.checked(Add, count, one)],
    );
    code.sometime(|c| c.test(Signed.eq(), count, 50_000));
    assert_eq!(run(code).necessary, Some(vec![ints(50_000, 50_000)]));
}

/// Each of so many functions calls the one before it twice, with different arguments.
fn calls_of_calls(count: usize) -> Code {
    let mut code = Code::new();
    let mut last = code.function(|c, _, n| {
        let mask = c.int(7);
        c.b.binary(ir::BinaryOp::And, n, mask)
    });
    for _ in 0..count {
        last = code.function(|c, _, n| {
            let (even, one) = (c.b.binary(Add, n, n), c.int(1));
            let odd = c.b.binary(Add, even, one);
            let (first, second) = (c.call(last, even), c.call(last, odd));
            c.b.binary(ir::BinaryOp::Or, first, second)
        });
    }
    let n = code.input(0, 0);
    let result = code.call(last, n);
    code.always(|c| c.test(Signed.le(), result, 7));
    code
}

#[test]
fn calls_of_calls_exhaust_neither_time_nor_stack() {
    assert!(work_to_prove(calls_of_calls(30)) <= 1 << 20);
    assert!(is_open(&run(calls_of_calls(2000)).checks[0]));
}

/// The least work that proves every check, to within a factor of two.
fn work_to_prove(code: Code) -> u64 {
    let universal = code.finish();
    let proves = |&work: &u64| {
        let request = Request { work: Some(work), domain: Some(Domain::Intervals), ..Request::default() };
        prove(&universal, &request, |_| Vec::new()).stop == Stop::Settled
    };
    (12..24).map(|power| 1 << power).find(proves).expect("a proof")
}

fn counting(code: &mut Code, n: ir::Value, depth: usize) {
    let (zero, one) = (code.int(0), code.int(1));
    code.repeat(
        [zero],
        |c, [i]| c.b.compare(Signed.lt(), i, n),
        |c, [i]| {
            if depth > 1 {
                counting(c, n, depth - 1);
            }
            c.always(|c| c.test(Signed.lt(), i, 500));
            [c.checked(Add, i, one)]
        },
    );
}

#[test]
fn work_grows_gently_with_loops_in_a_row_and_in_a_nest() {
    let program = |count: usize, depth: usize| {
        let mut code = Code::new();
        let n = code.input(0, 500);
        (0..count).for_each(|_| counting(&mut code, n, depth));
        work_to_prove(code)
    };
    assert!(program(160, 1) <= 16 * program(20, 1));
    assert!(program(1, 16) <= 16 * program(1, 8));
}
