use ir::{BinaryOp, Conversion, MathFn, Order, OverflowOp, Predicate, Type, UnaryOp};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::Node;

const AMPLE: SmtLimit = SmtLimit { time: None, work: 200_000_000 };
const INTEGERS: [Type; 6] = [Type::BOOL, Type::Int(5), Type::I8, Type::I32, Type::I64, Type::I128];
const FLOATS: [Type; 2] = [Type::F32, Type::F64];

fn installed() -> impl Iterator<Item = Smt> {
    Dialect::ALL.into_iter().filter_map(|dialect| Smt::named(Path::new(dialect.name())))
}

/// Random terms, over unknowns that are pinned to values.
struct Maker {
    random: Xoshiro256PlusPlus,
    terms: Terms,
    model: Model,
    pins: Vec<Term>,
}

impl Maker {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        *items.choose(&mut self.random).unwrap()
    }

    fn bits(&mut self, ty: Type) -> u128 {
        let any = self.random.random::<u128>();
        let edges =
            [0.0, 0.5, 1.0, 2.5, 15.9, 16.0, 127.5, 128.0, 256.0, 2f64.powi(31), 2f64.powi(63), 2f64.powi(64), 1e-310];
        let float =
            self.pick(&[&edges[..], &[3e38, f64::MAX, f64::INFINITY, f64::NAN]].concat()) * self.pick(&[1.0, -1.0]);
        let choices = if ty.is_float() {
            [any, ty.float_bits(float), ty.float_bits(float), ty.float_bits(float), ty.float_bits(float / 3.0)]
        } else {
            [any, 0, any % 200, ty.mask(), 1 << (ty.bits() - 1)]
        };
        self.pick(&choices) & ty.mask()
    }

    fn leaf(&mut self, ty: Type) -> Term {
        let (unknown, bits) = (self.terms.unknown(ty), self.bits(ty));
        self.model.set(unknown, bits);
        let pin = has_bits(&mut self.terms, unknown, bits);
        self.pins.push(pin);
        unknown
    }

    fn term(&mut self, ty: Type, depth: u32) -> Term {
        use {BinaryOp::*, Conversion::*, OverflowOp::*, UnaryOp::*};
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let (integer, float) = (self.pick(&INTEGERS), self.pick(&FLOATS));
        let node = match (self.random.random_range(0..8), ty.is_float()) {
            (0, _) => Node::Select(self.term(Type::BOOL, depth), self.term(ty, depth), self.term(ty, depth)),
            (1, _) => Node::Read(self.array(ty, depth), self.index()),
            (2, true) => {
                Node::Unary(self.pick(&[FNeg, FAbs, Sqrt, Floor, Ceil, Trunc, RoundEven]), self.term(ty, depth))
            }
            (3, true) => Node::Binary(CopySign, self.term(ty, depth), self.leaf(ty)),
            (4, true) => Node::Convert(self.pick(&[SignedToFloat, UnsignedToFloat]), self.term(integer, depth)),
            (5, true) if float != ty => Node::Convert(FloatResize, self.term(float, depth)),
            (5, true) => Node::Convert(Bitcast, self.term(Type::Int(ty.bits() as u8), depth)),
            (_, true) => Node::Binary(self.pick(&[FAdd, FSub, FMul, FDiv]), self.term(ty, depth), self.term(ty, depth)),
            (2..=4, _) if ty == Type::BOOL => {
                let (order, [less, equal, greater, unordered]) =
                    (self.pick(&[Order::Signed, Order::Unsigned, Order::Float]), self.random.random::<[bool; 4]>());
                let (of, unordered) = if order == Order::Float { (float, unordered) } else { (integer, false) };
                let predicate = Predicate { order, less, equal, greater, unordered };
                Node::Compare(predicate, self.term(of, depth), self.term(of, depth))
            }
            (5..=6, _) if ty == Type::BOOL => {
                let op = self.pick(&[SAdd, UAdd, SSub, USub, SMul, UMul]);
                Node::Overflows(op, self.term(integer, depth), self.term(integer, depth))
            }
            (2, _) => {
                let ops = [LeadingZeros, TrailingZeros, CountOnes, ReverseBits, SwapBytes];
                Node::Unary(self.pick(&ops[..if ty.bits() >= 16 { 5 } else { 4 }]), self.term(ty, depth))
            }
            (3, _) => Node::Convert(self.pick(&[FloatToSigned, FloatToUnsigned]), self.term(float, depth)),
            (4, _) if integer.bits() > ty.bits() => Node::Convert(Truncate, self.term(integer, depth)),
            (4, _) if integer != ty => Node::Convert(self.pick(&[ZeroExtend, SignExtend]), self.term(integer, depth)),
            _ => {
                let op = self.pick(&[Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr]);
                Node::Binary(op, self.term(ty, depth), self.term(ty, depth))
            }
        };
        self.terms.term(node, ty)
    }

    fn index(&mut self) -> Term {
        let (any, mask) = (self.leaf(Type::I64), self.terms.constant(Type::I64, 3));
        self.terms.term(Node::Binary(BinaryOp::And, any, mask), Type::I64)
    }

    fn array(&mut self, ty: Type, depth: u32) -> Array {
        let node = match (self.random.random_range(0..3), depth.checked_sub(1)) {
            (0, Some(depth)) => {
                ArrayNode::Write { before: self.array(ty, depth), index: self.index(), value: self.leaf(ty) }
            }
            (1, Some(depth)) => ArrayNode::Select(self.leaf(Type::BOOL), self.array(ty, depth), self.array(ty, depth)),
            _ => ArrayNode::Table((0..3).map(|_| self.bits(ty)).collect()),
        };
        self.terms.array(node, ty)
    }
}

fn has_bits(terms: &mut Terms, mut term: Term, bits: u128) -> Term {
    let ty = Type::Int(terms.type_of(term).bits() as u8);
    if terms.type_of(term) != ty {
        term = terms.term(Node::Convert(Conversion::Bitcast, term), ty);
    }
    let bits = terms.constant(ty, bits);
    terms.term(Node::Compare(Order::Unsigned.eq(), term, bits), Type::BOOL)
}

fn not(terms: &mut Terms, condition: Term) -> Term {
    has_bits(terms, condition, 0)
}

#[test]
fn terms_mean_what_they_evaluate_to() {
    for mut smt in installed() {
        for seed in 0..60 {
            let (random, (terms, model, pins)) = (Xoshiro256PlusPlus::seed_from_u64(seed), Default::default());
            let mut maker = Maker { random, terms, model, pins };
            let mut all = maker.terms.constant(Type::BOOL, 1);
            for ty in INTEGERS.into_iter().chain(FLOATS).chain(FLOATS).chain([Type::BOOL]) {
                let term = maker.term(ty, 1 + seed as u32 % 2);
                let (bits, terms) = (maker.model.value(&maker.terms, term), &mut maker.terms);
                let agrees = if ty.is_float() && ty.float(bits).is_nan() {
                    terms.term(Node::Compare(Order::Float.ne(), term, term), Type::BOOL)
                } else {
                    has_bits(terms, term, bits)
                };
                all = terms.term(Node::Binary(BinaryOp::And, all, agrees), Type::BOOL);
            }
            let differs = not(&mut maker.terms, all);
            // The other solvers take too long over some of these, so they need only not be wrong.
            let is_z3 = smt.dialect == Dialect::Z3;
            let limit = SmtLimit { time: (!is_z3).then_some(Duration::from_millis(150)), ..AMPLE };
            for (last, holds) in [(differs, false), (all, true)] {
                match smt.check(&maker.terms, &[&maker.pins[..], &[last]].concat(), limit) {
                    Answer::Unknown => assert!(!is_z3, "seed {seed}"),
                    answer => assert_eq!(matches!(answer, Answer::Sat(_)), holds, "seed {seed}"),
                }
            }
        }
    }
}

#[test]
fn a_model_gives_the_elements_of_arrays() {
    for mut smt in installed() {
        let mut terms = Terms::default();
        let (array, [i, j]) = (terms.unknown_array(Type::I32), [(); 2].map(|()| terms.unknown(Type::I64)));
        let value = terms.constant(Type::I32, 41);
        let written = terms.array(ArrayNode::Write { before: array, index: i, value }, Type::I32);
        let read = terms.term(Node::Read(written, j), Type::I32);
        let wanted = has_bits(&mut terms, read, 77);
        let Answer::Sat(model) = smt.check(&terms, &[wanted], AMPLE) else { panic!("no model") };
        assert_eq!(model.value(&terms, read), 77);
        let same = terms.term(Node::Compare(Order::Unsigned.eq(), i, j), Type::BOOL);
        assert!(matches!(smt.check(&terms, &[wanted, same], AMPLE), Answer::Unsat));
    }
}

#[test]
fn library_functions_and_computed_nans_are_left_open() {
    for mut smt in installed() {
        let mut terms = Terms::default();
        let x = terms.unknown(Type::F32);
        let sine = terms.term(Node::Math(MathFn::Sin, vec![x]), Type::F32);
        let is_two = has_bits(&mut terms, sine, Type::F32.float_bits(2.0));
        assert!(matches!(smt.check(&terms, &[is_two], AMPLE), Answer::Unknown));
        let floor = terms.term(Node::Unary(UnaryOp::Floor, x), Type::F32);
        let conditions = [has_bits(&mut terms, x, 0x7fc0_0000), has_bits(&mut terms, floor, 0xffc0_1234)];
        assert!(matches!(smt.check(&terms, &conditions, AMPLE), Answer::Unknown));
    }
}

/// That a product of two 64-bit numbers above 1 is a certain large prime.
fn hard_problem(terms: &mut Terms) -> Vec<Term> {
    let [a, b] = [(); 2].map(|()| {
        let narrow = terms.unknown(Type::I64);
        terms.term(Node::Convert(Conversion::ZeroExtend, narrow), Type::I128)
    });
    let product = terms.term(Node::Binary(BinaryOp::Mul, a, b), Type::I128);
    vec![has_bits(terms, product, (1 << 107) - 1)]
}

#[test]
fn limits_and_interrupts_end_a_query_and_the_next_one_works() {
    for mut smt in installed() {
        let mut terms = Terms::default();
        let (hard, never) = (hard_problem(&mut terms), [terms.constant(Type::BOOL, 0)]);
        for limit in [SmtLimit { time: Some(Duration::from_millis(50)), work: 0 }, SmtLimit { time: None, work: 1000 }]
        {
            assert!(matches!(smt.check(&terms, &hard, limit), Answer::Unknown));
            assert!(limit.time.is_none() || smt.process.is_none());
            assert!(matches!(smt.check(&terms, &never, AMPLE), Answer::Unsat));
        }
        smt.stop_on(Arc::new(AtomicBool::new(true)));
        assert!(matches!(smt.check(&terms, &never, AMPLE), Answer::Unknown));
        assert!(smt.process.is_none());
    }
}

#[cfg(unix)]
#[test]
fn a_broken_solver_proves_nothing() {
    let mut terms = Terms::default();
    let conditions = [terms.unknown(Type::BOOL)];
    // One ends at once, and the other repeats the query.
    for program in ["true", "cat"] {
        let mut smt = Smt { program: program.into(), dialect: Dialect::Z3, process: None, interrupt: Arc::default() };
        smt.process = Process::start(Path::new(program), &[]);
        let limit = SmtLimit { time: Some(Duration::from_millis(100)), work: 0 };
        assert!(matches!(smt.check(&terms, &conditions, limit), Answer::Unknown));
    }
    let replies = "echo '(error \"bad\")'; echo unsat; echo end-of-reply; cat";
    let process = Process::start(Path::new("sh"), &["-c", replies]);
    let mut smt = Smt { program: "sh".into(), dialect: Dialect::Z3, process, interrupt: Arc::default() };
    assert!(matches!(smt.check(&terms, &conditions, AMPLE), Answer::Unknown));
    assert!(Smt::named(Path::new("none")).is_none());
}
