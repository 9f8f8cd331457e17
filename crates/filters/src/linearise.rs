//! Reads values as linear forms in the states at the head, one for each way through the forks that matter to them.

use std::collections::BTreeSet;

use domains::Interval;
use ir::{BinaryOp, Conversion, Op, Order, Type, Value};
use rustc_hash::FxHashMap;

use crate::entry::Arguments;
use crate::find::{Definition, Fork, States};
use crate::form::{Form, Inputs, Symbol};
use crate::{Filter, Place, Ranges, guard};

const MOST_PATHS: usize = 256;
/// A longer chain of operations is cut, and the rest is an input.
const MOST_DEPTH: usize = 200;
/// A constant that replaces a state this near to it counts as an error in the state, and not as a reset.
const MOST_FLUSHED: f64 = 1e-5;
/// What the form of one value costs, in the unit of [`Lineariser::work`].
const WORK_PER_FORM: u64 = 1000;

/// What to linearise over.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub filter: &'a Filter<'a>,
    pub ranges: Ranges<'a>,
    pub states: States,
    /// How to read an integer whose range is as narrow either way.
    pub prefer_unsigned: bool,
}

pub(crate) struct Lineariser<'a> {
    setting: Setting<'a>,
    /// The case in hand: some inputs are confined to these ranges.
    case: &'a [(Symbol, Interval)],
    pub inputs: Inputs,
    /// The forms are right only if each of these lies strictly between its limits: nothing overflows or wraps.
    pub conditions: Vec<(Form, Interval)>,
    /// Inputs that a state is multiplied by.
    pub gains: BTreeSet<Symbol>,
    /// Roughly, in multiplications.
    pub work: u64,
    /// The path in hand: each fork, the arm taken, and how many it has.
    path: Vec<(Fork, usize, usize)>,
    forms: FxHashMap<Value, Linearised>,
    depth: usize,
}

#[derive(Clone, Copy)]
enum Failure {
    /// No execution takes this path.
    Unreachable,
    Unknown,
}

type Linearised<T = Form> = Result<T, Failure>;

impl<'a> Lineariser<'a> {
    pub fn new(setting: Setting<'a>, case: &'a [(Symbol, Interval)]) -> Self {
        let (inputs, forms, gains) = Default::default();
        Lineariser { setting, case, inputs, conditions: Vec::new(), gains, work: 0, path: Vec::new(), forms, depth: 0 }
    }

    /// For each path, a form for each state.
    pub fn rounds(&mut self, rounds: &[Arguments]) -> Option<Vec<Vec<Form>>> {
        self.paths(|this| {
            let arguments = &rounds[this.choose(Fork::Round, rounds.len())?];
            arguments.iter().map(|&(place, value)| this.operand(place, value)).collect()
        })
    }

    /// For each path, a form for the value where it is defined.
    pub fn result(&mut self, value: Value) -> Option<Vec<Form>> {
        self.paths(|this| this.expand(value))
    }

    fn paths<T: PartialEq>(&mut self, mut read: impl FnMut(&mut Self) -> Linearised<T>) -> Option<Vec<T>> {
        let mut all = Vec::new();
        self.path.clear();
        for _ in 0..MOST_PATHS {
            self.forms.clear();
            match read(self) {
                Ok(found) if !all.contains(&found) => all.push(found),
                Ok(_) | Err(Failure::Unreachable) => {}
                Err(Failure::Unknown) => return None,
            }
            while self.path.pop_if(|(_, arm, arms)| *arm + 1 == *arms).is_some() {}
            match self.path.last_mut() {
                Some((_, arm, _)) => *arm += 1,
                None => return Some(all),
            }
        }
        None
    }

    fn choose(&mut self, fork: Fork, arms: usize) -> Linearised<usize> {
        match self.path.iter().find(|(other, ..)| *other == fork) {
            Some(&(_, arm, _)) => return Ok(arm),
            None if arms == 0 => return Err(Failure::Unreachable),
            None => self.path.push((fork, 0, arms)),
        }
        Ok(0)
    }

    fn has_state(&self, value: Value) -> bool {
        self.setting.filter.feeds(value) & self.setting.states != 0
    }

    /// The range that the earlier analysis found, and whether it is read as unsigned.
    fn seen(&self, place: Place, value: Value) -> Linearised<(Interval, bool)> {
        let seen = (self.setting.ranges)(place, value).ok_or(Failure::Unreachable)?;
        reading(&seen, self.setting.prefer_unsigned).ok_or(Failure::Unreachable)
    }

    fn operand(&mut self, place: Place, value: Value) -> Linearised {
        let (filter, (seen, _)) = (self.setting.filter, self.seen(place, value)?);
        let expanded = match filter.definitions.get(&value) {
            _ if self.has_state(value) => self.expand(value),
            // A form shows where one input enters twice, but knows nothing of the tests that narrowed the value.
            Some(Definition::Linear(..)) if seen.as_point().is_none() => self.expand(value).and_then(|form| {
                let as_narrow = width(form.drive(&self.inputs)) <= 1.01 * width(seen);
                if as_narrow { Ok(form) } else { Err(Failure::Unknown) }
            }),
            _ => Err(Failure::Unknown),
        };
        if matches!(expanded, Err(Failure::Unknown)) { self.input(place, value) } else { expanded }
    }

    fn input(&mut self, place: Place, value: Value) -> Linearised {
        let (range, unsigned) = self.seen(place, value)?;
        if !range.is_bounded() {
            return Err(Failure::Unknown);
        }
        if range.as_point().is_some() {
            return Ok(Form::constant(range));
        }
        let symbol = Symbol::Input(value, unsigned);
        let confined = self.case.iter().find(|(other, _)| *other == symbol).map_or(Interval::ALL, |&(_, to)| to);
        Ok(self.symbol(symbol, range.intersect(confined).ok_or(Failure::Unreachable)?))
    }

    fn symbol(&mut self, symbol: Symbol, range: Interval) -> Form {
        self.inputs.entry(symbol).and_modify(|all| *all = all.hull(range)).or_insert(range);
        Form::symbol(symbol)
    }

    fn expand(&mut self, value: Value) -> Linearised {
        if let Some(form) = self.forms.get(&value) {
            return form.clone();
        }
        self.work += WORK_PER_FORM;
        self.depth += 1;
        let form = match self.setting.filter.definitions.get(&value).filter(|_| self.depth <= MOST_DEPTH) {
            Some(Definition::Linear(place, op)) => self.operation(*place, op, value),
            Some(Definition::Choice(fork, arms)) => self.choice(*fork, arms),
            None => self.state(value),
        };
        self.depth -= 1;
        self.forms.insert(value, form.clone());
        form
    }

    fn state(&self, value: Value) -> Linearised {
        if !self.has_state(value) || self.setting.filter.definitions.contains_key(&value) {
            return Err(Failure::Unknown);
        }
        let earlier = self.setting.states & (self.setting.filter.feeds(value) - 1);
        Ok(Form::symbol(Symbol::State(earlier.count_ones() as usize)))
    }

    fn choice(&mut self, fork: Fork, arms: &[(Place, Value)]) -> Linearised {
        if let Fork::Extreme(_) = fork {
            // The result is one of the operands only if neither is a NaN, as having a form shows.
            arms.iter().try_for_each(|&(place, value)| self.operand(place, value).map(drop))?;
        }
        let arm = self.choose(fork, arms.len())?;
        let (place, value) = arms[arm];
        let chosen = self.operand(place, value)?;
        for &(_, other) in arms.iter().filter(|_| chosen.terms.is_empty()) {
            let error = chosen.constant - guard::on_arm(self.setting, fork, arm, place, other);
            if self.has_state(other) && error.magnitude() <= MOST_FLUSHED {
                return Ok(self.expand(other)?.plus(&Form::constant(error)));
            }
        }
        Ok(chosen)
    }

    fn operation(&mut self, place: Place, op: &Op, result: Value) -> Linearised {
        use BinaryOp::*;
        let ty = self.setting.filter.function.values[result];
        let exact = match *op {
            Op::Unary(_, a) => return Ok(self.operand(place, a)?.negated()),
            Op::Convert(how, a) => return self.conversion(place, how, a, result),
            Op::Binary(Add | FAdd, a, b) => self.operand(place, a)?.plus(&self.operand(place, b)?),
            Op::Binary(Sub | FSub, a, b) => self.operand(place, a)?.plus(&self.operand(place, b)?.negated()),
            Op::Binary(Mul | FMul, a, b) => self.product(place, a, b)?,
            Op::Math(_, ref fused) => self.product(place, fused[0], fused[1])?.plus(&self.operand(place, fused[2])?),
            Op::Binary(Shl, a, b) => self.operand(place, a)?.times(self.power_of_two(place, b)?),
            Op::Binary(FDiv, a, b) => {
                let dividend = self.operand(place, a)?;
                let divisor = self.factor(place, b, &dividend)?;
                dividend.times(reciprocal(divisor)?)
            }
            Op::Binary(op @ (AShr | LShr), a, b) => {
                let scale = reciprocal(self.power_of_two(place, b)?)?;
                let dropped = Interval::new((scale - Interval::ONE).lo, 0.0);
                let shifted = self.integer(place, a, op == LShr)?.times(scale);
                shifted.plus(&self.symbol(Symbol::Fraction(result), dropped))
            }
            Op::Binary(op @ (SDiv | UDiv), a, b) => {
                let (divisor, _) = self.seen(place, b)?;
                // A small positive divisor means the same, signed or not.
                if divisor.lo < 1.0 || divisor.hi >= limits(ty, false).hi {
                    return Err(Failure::Unknown);
                }
                let scale = reciprocal(divisor)?;
                let most = -(scale - Interval::ONE).lo;
                let dropped = Interval::new(-most, if op == UDiv { 0.0 } else { most });
                let divided = self.integer(place, a, op == UDiv)?.times(scale);
                divided.plus(&self.symbol(Symbol::Fraction(result), dropped))
            }
            _ => return Err(Failure::Unknown),
        };
        if ty.is_float() { self.round(exact, ty) } else { Ok(exact) }
    }

    fn conversion(&mut self, place: Place, how: Conversion, a: Value, result: Value) -> Linearised {
        use Conversion::*;
        let ty = self.setting.filter.function.values[result];
        match how {
            Truncate => self.operand(place, a),
            ZeroExtend | SignExtend => self.integer(place, a, how == ZeroExtend),
            FloatResize if ty == Type::F64 => self.operand(place, a),
            FloatResize => self.operand(place, a).and_then(|form| self.round(form, ty)),
            SignedToFloat | UnsignedToFloat => {
                self.integer(place, a, how == UnsignedToFloat).and_then(|form| self.round(form, ty))
            }
            FloatToSigned | FloatToUnsigned => {
                let form = self.operand(place, a)?;
                let form = self.require(form, limits(ty, how == FloatToUnsigned))?;
                Ok(form.plus(&self.symbol(Symbol::Fraction(result), Interval::symmetric(1.0))))
            }
            Bitcast | PointerToInt | IntToPointer => Err(Failure::Unknown),
        }
    }

    /// One operand becomes a coefficient: the one without state, or else the one that varies less.
    fn product(&mut self, place: Place, a: Value, b: Value) -> Linearised {
        let rank = |value| Ok((self.has_state(value), variation(self.seen(place, value)?.0)));
        let (signal, gain) = if rank(a)? < rank(b)? { (b, a) } else { (a, b) };
        let signal = self.operand(place, signal)?;
        let factor = self.factor(place, gain, &signal)?;
        if !signal.has_state() && factor.lo < 0.0 && factor.hi > 0.0 {
            return Err(Failure::Unknown);
        }
        Ok(signal.times(factor))
    }

    fn factor(&mut self, place: Place, value: Value, signal: &Form) -> Linearised<Interval> {
        let form = if self.has_state(value) { self.input(place, value) } else { self.operand(place, value) }?;
        if signal.has_state() {
            self.gains.extend(form.terms.keys().filter(|symbol| matches!(symbol, Symbol::Input(..))));
        }
        Ok(form.drive(&self.inputs))
    }

    fn power_of_two(&self, place: Place, exponent: Value) -> Linearised<Interval> {
        let (range, _) = self.seen(place, exponent)?;
        let bits = self.setting.filter.function.values[exponent].bits();
        if range.lo < 0.0 || range.hi >= bits.into() {
            return Err(Failure::Unknown);
        }
        Ok(Interval::natural(1 << range.lo as u32).hull(Interval::natural(1 << range.hi as u32)))
    }

    /// A form for the very number that the bits mean, and not just for its low bits.
    fn integer(&mut self, place: Place, value: Value, unsigned: bool) -> Linearised {
        let form = self.operand(place, value)?;
        self.require(form, limits(self.setting.filter.function.values[value], unsigned))
    }

    fn round(&mut self, exact: Form, ty: Type) -> Linearised {
        let greatest = if ty == Type::F32 { f32::MAX.into() } else { f64::MAX };
        Ok(self.require(exact, Interval::symmetric(greatest))?.rounded(ty))
    }

    fn require(&mut self, form: Form, limits: Interval) -> Linearised {
        if form.has_state() {
            self.conditions.push((form.clone(), limits));
        } else if !is_strictly_within(form.drive(&self.inputs), limits) {
            return Err(Failure::Unknown);
        }
        Ok(form)
    }
}

/// The members as reals, and whether they are read as unsigned. All reals, if one may be a NaN; `None` for no member.
pub(crate) fn reading(set: &domains::Value, prefer_unsigned: bool) -> Option<(Interval, bool)> {
    if set.ty().is_float() {
        return Some((if set.may_be_nan() { Interval::ALL } else { set.reals(Order::Float)? }, false));
    }
    let (signed, unsigned) = (set.reals(Order::Signed)?, set.reals(Order::Unsigned)?);
    let tied = width(unsigned) == width(signed);
    // A negative constant is a coefficient far more often than a huge one is.
    let is_huge = unsigned.lo > f64::from(u16::MAX);
    let as_unsigned = width(unsigned) < width(signed) || tied && prefer_unsigned && !is_huge && unsigned != signed;
    Some((if as_unsigned { unsigned } else { signed }, as_unsigned))
}

/// The nearest integers that the type cannot hold, or numbers inside those.
pub(crate) fn limits(ty: Type, unsigned: bool) -> Interval {
    let half = (1u128 << (ty.bits() - 1)) as f64;
    if unsigned { Interval::new(-1.0, 2.0 * half) } else { Interval::new(-half - 1.0, half) }
}

pub(crate) fn is_strictly_within(range: Interval, limits: Interval) -> bool {
    limits.lo < range.lo && range.hi < limits.hi
}

fn reciprocal(divisor: Interval) -> Linearised<Interval> {
    if divisor.contains(0.0) { Err(Failure::Unknown) } else { Ok(Interval::ONE / divisor) }
}

fn width(range: Interval) -> f64 {
    range.hi - range.lo
}

/// The width as a share of the magnitude.
fn variation(range: Interval) -> f64 {
    if range.is_bounded() { range.radius() / range.magnitude().max(f64::MIN_POSITIVE) } else { f64::INFINITY }
}
