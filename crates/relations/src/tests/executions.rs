//! Random code, run on many inputs beside its analysis: every execution stays inside the state.

use std::fmt::Debug;

use domains::{Interval, Lattice, Thresholds, round};
use ir::{
    BinaryOp, Builder, Conversion, EntityRef, Function, Op, Order, OverflowOp, Predicate, Signature, Type, UnaryOp,
    Value,
};
use rand::{Rng, SeedableRng};

use super::{Random, pick};

use crate::linear::{Dim, Linear};
use crate::octagon::{IntegerOctagon, Signed};
use crate::polyhedron::Polyhedron;
use crate::state::Relations;
use crate::store::Store;
use crate::{Outline, Relational, View};

/// The bits of each value.
type Execution = Vec<u128>;

const SMALL: [Type; 2] = [Type::Int(4), Type::Int(7)];
const WIDE: [Type; 2] = [Type::I64, Type::I128];
const FLOATS: [Type; 2] = [Type::F32, Type::F64];

#[test]
fn small_integers_stay_inside() {
    seeds(40).for_each(|seed| check::<IntegerOctagon>(SMALL, seed));
    seeds(40).for_each(|seed| check::<Polyhedron>(SMALL, seed));
}

#[test]
fn wide_integers_stay_inside() {
    seeds(40).for_each(|seed| check::<IntegerOctagon>(WIDE, seed));
    seeds(40).for_each(|seed| check::<Polyhedron>(WIDE, seed));
}

#[test]
fn floats_stay_inside() {
    seeds(100).for_each(|seed| check::<IntegerOctagon>(FLOATS, seed));
}

fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("SEAMLINE_SEEDS").map_or(default, |count| count.parse().unwrap())
}

/// Runs the code three times as the body of a loop, which gives its parameters new values, and widens.
fn check<S: Store + Debug>(types: [Type; 2], seed: u64) {
    let random = &mut Random::seed_from_u64(seed);
    let function = code(types, random);
    let (outline, body) = (Outline::of(&function), function.blocks.values().next().unwrap());
    let scale = random.random_range(0..4);
    let start = |index: usize| {
        let mut execution = vec![0; function.values.len()];
        for (position, &parameter) in body.parameters.iter().enumerate() {
            let all_pairs = types == SMALL && position < 2 && scale > 1;
            let bits = if all_pairs {
                (index >> (4 * position) & 15) as u128
            } else {
                number(function.values[parameter], scale, random)
            };
            execution[parameter.index()] = bits;
        }
        execution
    };
    let mut executions: Vec<Execution> = (0..if types == SMALL { 256 } else { 64 }).map(start).collect();
    // Exact ranges would settle everything, so some values have none.
    let known: Vec<bool> =
        function.values.keys().map(|value| outline.ty(value) != Type::BOOL && random.random_bool(0.9)).collect();
    let mut ranges: Vec<_> = function.values.values().map(|&ty| domains::Value::top(ty)).collect();
    let measure = |ranges: &mut Vec<domains::Value>, executions: &[Execution], value: Value| {
        let ty = outline.ty(value);
        if known[value.index()] {
            let mut seen: Vec<u128> = executions.iter().map(|execution| execution[value.index()]).collect();
            seen.sort_unstable();
            seen.dedup();
            let constants = seen.into_iter().map(|bits| domains::Value::constant(ty, bits));
            ranges[value.index()] = constants.fold(domains::Value::bottom(ty), |all, one| all.join(&one));
        }
    };
    macro_rules! view {
        () => {
            &View { outline: &outline, range: &|value| ranges[value.index()] }
        };
    }
    let inside = |state: &Relations<S>, executions: &[Execution], step: &dyn Debug| {
        let outside = first_outside(state, executions, &function);
        assert!(
            outside.is_none(),
            "seed {seed}, after {step:?}: {outside:?}\n{state:?}\n{:#?}",
            body.insts.iter().map(|inst| format!("{:?} = {:?}", inst.results, inst.op)).collect::<Vec<_>>()
        );
    };

    let mut state = Relations::<S>::unconstrained();
    for &parameter in &body.parameters {
        measure(&mut ranges, &executions, parameter);
        state.define(parameter, view!());
    }
    for _ in 0..3 {
        let (head, at_head) = (state.clone(), executions.clone());
        for inst in &body.insts {
            let value = inst.results[0];
            for execution in &mut executions {
                let mut operands = Vec::new();
                inst.op.for_each_operand(|operand| operands.push((outline.ty(operand), execution[operand.index()])));
                execution[value.index()] = ir::evaluate(&inst.op, &operands, outline.ty(value)).unwrap();
            }
            measure(&mut ranges, &executions, value);
            state.define(value, view!());
            let bounds = state.bounds(value, view!());
            let missed = executions.iter().find(|execution| !bounds.contains(execution[value.index()]));
            assert!(missed.is_none(), "seed {seed}: {inst:?} is not within {bounds:?} in {missed:?}\n{state:?}");
            if outline.ty(value) == Type::BOOL && random.random_bool(0.4) {
                let truth = executions[0][value.index()];
                executions.retain(|execution| execution[value.index()] == truth);
                inst.op.for_each_operand(|operand| measure(&mut ranges, &executions, operand));
                state.assume(value, truth == 1, view!());
                inside(&state, &executions, inst);
            }
        }
        inside(&state, &executions, &"the body");
        let of_type = |&parameter: &Value| {
            function.values.keys().filter(|&value| outline.ty(value) == outline.ty(parameter)).collect::<Vec<_>>()
        };
        let arguments: Vec<Value> = body.parameters.iter().map(|parameter| pick(random, &of_type(parameter))).collect();
        let summary = state.export(&arguments, view!());
        let live: Vec<bool> = function.values.keys().map(|_| random.random_bool(0.2)).collect();
        state.pass(
            &arguments,
            &body.parameters,
            &|value| body.parameters.contains(&value) || live[value.index()],
            view!(),
        );
        for execution in &mut executions {
            let passed: Vec<u128> = arguments.iter().map(|argument| execution[argument.index()]).collect();
            body.parameters.iter().zip(passed).for_each(|(parameter, bits)| execution[parameter.index()] = bits);
        }
        inside(&state, &executions, &arguments);
        body.parameters.iter().for_each(|&parameter| measure(&mut ranges, &executions, parameter));
        state.import(&summary, &body.parameters, view!());
        inside(&state, &executions, &summary);

        executions.extend(at_head.into_iter().take(256));
        state = if random.random() { head.join(&state) } else { head.widen(&state, &Thresholds::default()) };
        inside(&state, &executions, &"the join");
        body.parameters.iter().for_each(|&parameter| measure(&mut ranges, &executions, parameter));
    }
}

fn first_outside<'a, S: Store>(
    state: &Relations<S>,
    executions: &'a [Execution],
    function: &Function,
) -> Option<(&'a Execution, String)> {
    let constraints = state.integers.constraints();
    executions.iter().find_map(|execution| {
        let integer = |dim: Dim| match execution[dim.value.index()] {
            bits if dim.unsigned => bits as i128,
            bits => function.values[dim.value].signed(bits),
        };
        let wrapped = |form: &Linear| {
            form.terms.iter().fold(form.constant, |sum, &(dim, c)| sum.wrapping_add(c.wrapping_mul(integer(dim))))
        };
        // A sum that is too large to compute here is checked by its size.
        let is_met = |form: &&Linear| {
            let large = |dim: Dim| {
                if dim.unsigned {
                    Interval::natural(execution[dim.value.index()])
                } else {
                    Interval::integer(integer(dim))
                }
            };
            let size = form
                .terms
                .iter()
                .fold(Interval::integer(form.constant), |sum, &(dim, c)| sum + large(dim) * Interval::integer(c));
            if size.magnitude() < 1e38 { wrapped(form) <= 0 } else { size.lo <= 0.0 }
        };
        let real = |dim: Dim| {
            Some(function.values[dim.value].float(execution[dim.value.index()])).filter(|x| !x.is_nan()).unwrap_or(0.0)
        };
        let sum = |x: f64, y: f64| if x == -y { 0.0 } else { round::add_up(x, y) };
        let signed = |x: Signed| if x.negative { -real(x.dim) } else { real(x.dim) };
        let is_congruent = |value: Value, form: &Linear| {
            wrapped(form) as u128 & function.values[value].mask() == execution[value.index()]
        };
        let is_product = |(dim, factors): &(&Dim, &std::rc::Rc<[Linear; 2]>)| {
            wrapped(&factors[0]).wrapping_mul(wrapped(&factors[1])) as u128 & function.values[dim.value].mask()
                == execution[dim.value.index()]
        };
        let mut expansions = state
            .roundings
            .iter()
            .flat_map(|(&value, rounding)| rounding.expansions.iter().map(move |form| (value, form)));
        let spans = |&(value, expansion): &(Value, &crate::real_form::Expansion)| {
            expansion
                .forms()
                .iter()
                .map(|form| form.at(real))
                .reduce(Interval::hull)
                .unwrap()
                .contains(real(Dim::new(value, false)))
        };
        let show = |broken: &dyn Debug| format!("{broken:?}");
        (state.is_bottom().then(|| show(&"bottom")))
            .or_else(|| constraints.iter().find(|form| !is_met(form)).map(|broken| show(broken)))
            .or_else(|| {
                state.forms.iter().find(|(value, form)| !is_congruent(**value, form)).map(|broken| show(&broken))
            })
            .or_else(|| {
                state
                    .floats
                    .dims()
                    .map(Signed::from)
                    .flat_map(|x| [x, -x])
                    .find(|&x| signed(x) > state.floats.upper(x))
                    .map(|broken| show(&broken))
            })
            .or_else(|| {
                state
                    .floats
                    .relations()
                    .find(|&(x, y, bound)| sum(signed(x), signed(y)) > bound)
                    .map(|broken| show(&broken))
            })
            .or_else(|| state.products.iter().find(|product| !is_product(product)).map(|broken| show(&broken)))
            .or_else(|| expansions.find(|expansion| !spans(expansion)).map(|broken| show(&broken)))
            .map(|broken| (execution, broken))
    })
}

/// The larger the scale, the nearer to the ends of the type.
fn number(ty: Type, scale: u32, random: &mut Random) -> u128 {
    if ty.is_float() {
        let (tiny, huge) = (ty.float(1), ty.float((ty.mask() >> 1) - (1 << if ty == Type::F32 { 23 } else { 52 })));
        let magnitude = match scale {
            0 => return ty.float_bits(random.random()),
            1 => pick(random, &[0.1, 1.0, 3.0, 16.0, 1e8, 1e17]) * pick(random, &[1.0, 1.0, 0.7]),
            2 => pick(random, &[0.0, tiny, 3.0 * tiny, 0.5, 1.0]),
            _ => pick(random, &[0.0, tiny, 1.0, 2.0, huge, huge / 3.0, f64::INFINITY, f64::NAN]),
        };
        return ty.float_bits(magnitude * pick(random, &[1.0, 1.0, -1.0]));
    }
    let near = match scale {
        0 => 3,
        1 => 0,
        2 => pick(random, &[3, ty.mask() >> 2, (ty.mask() >> 1) - 3]),
        _ => pick(random, &[0, ty.mask() >> 1, 1 << (ty.bits() / 2)]),
    };
    near.wrapping_add_signed(random.random_range(-3..=3)) & ty.mask()
}

fn code([narrow, wide]: [Type; 2], random: &mut Random) -> Function {
    use BinaryOp::*;
    let parameters = vec![narrow, narrow, narrow, wide];
    let mut builder = Builder::new("random", Signature { parameters, results: Vec::new() });
    let mut values = builder.parameters(ir::Block::new(0)).to_vec();
    let is_float = narrow.is_float();
    for _ in 0..16 {
        let mut choose = |builder: &Builder, ty: Type| {
            let typed: Vec<Value> = values.iter().copied().filter(|&value| builder.type_of(value) == ty).collect();
            (!typed.is_empty()).then(|| [0; 2].map(|_| pick(random, &typed)))
        };
        let (both, conditions) =
            ([narrow, narrow, wide].map(|ty| choose(&builder, ty).unwrap()), choose(&builder, Type::BOOL));
        let [a, mut b] = pick(random, &both);
        let ty = builder.type_of(a);
        if random.random_bool(0.35) {
            b = builder.value(Op::Const(number(ty, pick(random, &[0, 0, 1, 1, 2, 3]), random)), ty);
        }
        let (op, ty) = match (random.random_range(0..12), conditions) {
            (0..3, _) => {
                let order = if is_float { Order::Float } else { pick(random, &[Order::Signed, Order::Unsigned]) };
                let [less, equal, greater, unordered] = random.random();
                (
                    Op::Compare(Predicate { order, less, equal, greater, unordered: unordered && is_float }, a, b),
                    Type::BOOL,
                )
            }
            (3, Some([condition, _])) => (Op::Select { condition, if_true: a, if_false: b }, ty),
            (4, Some([first, second])) => {
                let fixed = builder.int(Type::BOOL, random.random_range(0..2));
                let op = match random.random_range(0..4) {
                    0 => Op::Select { condition: first, if_true: second, if_false: fixed },
                    1 => Op::Select { condition: first, if_true: fixed, if_false: second },
                    2 => Op::Binary(Xor, first, fixed),
                    _ => Op::Binary(pick(random, &[And, Or]), first, second),
                };
                (op, Type::BOOL)
            }
            (5, _) if is_float => (Op::Convert(Conversion::FloatResize, a), if ty == wide { narrow } else { wide }),
            (5, _) if ty == wide => (Op::Convert(Conversion::Truncate, a), narrow),
            (5, _) => (Op::Convert(pick(random, &[Conversion::SignExtend, Conversion::ZeroExtend]), a), wide),
            (6, _) if is_float => {
                use UnaryOp::*;
                (Op::Unary(pick(random, &[FNeg, FNeg, FAbs, FAbs, Floor, Ceil, Trunc, RoundEven]), a), ty)
            }
            (6, _) => {
                use OverflowOp::*;
                (Op::Overflows(pick(random, &[SAdd, UAdd, SSub, USub, SMul, UMul]), a, b), Type::BOOL)
            }
            _ if is_float => (Op::Binary(pick(random, &[FAdd, FSub, FMul, FMul, FDiv]), a, b), ty),
            (7..9, _) => (Op::Binary(pick(random, &[SDiv, UDiv, SRem, URem, And, Or, Xor, Shl, LShr, AShr]), a, b), ty),
            _ => (Op::Binary(pick(random, &[Add, Sub, Mul]), a, b), ty),
        };
        values.push(builder.value(op, ty));
    }
    builder.finish()
}
