//! Names the decisions of a program, and the values that a search can steer by.

use ir::{
    BinaryOp, Block, Builder, Conversion, Exit, Function, Inst, MathFn, Op, Order, Predicate, PrimaryMap, Probe,
    ProbeId, ProbeKind, Program, SecondaryMap, Type, UnaryOp, Value,
};

use crate::float_bits::coarse_fractions;

/// Adds an `Op::Probe` for each decision and each check. Run it once, after `simplify`.
pub fn add_probes(program: &mut Program) {
    for function in program.functions.values_mut().filter(|function| function.is_defined()) {
        let original = std::mem::replace(function, Function::new("", Default::default()));
        let origins = Origins::new(&original);
        let mut prober = Prober { code: Builder::resume(original, Block::ENTRY), probes: &mut program.probes, origins };
        for block in prober.code.function.blocks.keys() {
            prober.block(block);
        }
        *function = prober.code.finish();
    }
}

/// Where the values of one function come from.
#[derive(Default)]
struct Origins {
    /// Computed from data. The others, such as loop counters, follow from the path alone and so decide nothing.
    from_data: SecondaryMap<Value, bool>,
    constant: SecondaryMap<Value, bool>,
    /// A truth value that no comparison produced, such as a `bool` read from memory.
    raw_flag: SecondaryMap<Value, bool>,
    checked: SecondaryMap<Value, bool>,
    coarse_fraction: SecondaryMap<Value, bool>,
}

impl Origins {
    fn new(function: &Function) -> Origins {
        let mut origins = Origins { coarse_fraction: coarse_fractions(function), ..Origins::default() };
        let mut flows_to: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        let mut pending = function.blocks[Block::ENTRY].parameters.clone();
        for inst in function.insts() {
            if inst.op.is_pure() && !matches!(inst.op, Op::Input(_)) {
                inst.op.for_each_operand(|operand| flows_to[operand].extend(&inst.results));
            } else {
                pending.extend(&inst.results);
            }
            if let Op::Check { ok, .. } = inst.op {
                origins.checked[ok] = true;
            }
            if let [result] = inst.results[..] {
                origins.constant[result] = matches!(inst.op, Op::Const(_));
                origins.raw_flag[result] =
                    matches!(inst.op, Op::Convert(Conversion::Truncate, _) | Op::Load { .. } | Op::Input(_));
            }
        }
        for edge in function.blocks.values().flat_map(|block| block.exit.edges()) {
            for (&argument, &parameter) in edge.arguments.iter().zip(&function.blocks[edge.block].parameters) {
                flows_to[argument].push(parameter);
            }
        }
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut origins.from_data[value], true) {
                pending.extend(&flows_to[value]);
            }
        }
        origins
    }
}

struct Prober<'a> {
    code: Builder,
    probes: &'a mut PrimaryMap<ProbeId, Probe>,
    origins: Origins,
}

impl Prober<'_> {
    fn block(&mut self, block: Block) {
        (self.code.block, self.code.synthetic) = (block, true);
        for inst in std::mem::take(&mut self.code.function.blocks[block].insts) {
            self.code.at = inst.at;
            self.code.function.blocks[block].insts.push(inst.clone());
            if let [result] = inst.results[..] {
                self.inst(&inst, result, !inst.synthetic && self.origins.from_data[result]);
            }
        }
        let data = &self.code.function.blocks[block];
        self.code.at = data.exit_at;
        match &data.exit {
            Exit::Branch { condition, .. } => self.flag(*condition),
            Exit::Switch { value, cases, .. } => {
                let (value, cases) = (*value, cases.iter().map(|(case, _)| *case as u64).collect());
                let decides = self.origins.from_data[value];
                let value = self.low_word(value);
                self.emit(ProbeKind::Switch(cases), decides.then_some(value), [value, value]);
            }
            _ => {}
        }
    }

    fn inst(&mut self, inst: &Inst, result: Value, decides: bool) {
        match inst.op {
            // The entry's own loops, which copy arrays in and out, have nothing to steer by.
            Op::Compare(..) if inst.synthetic && !self.origins.from_data[result] && !self.origins.checked[result] => {}
            Op::Compare(predicate, a, b) => self.compare(predicate, [a, b], result, decides),
            Op::Overflows(op, a, b) if self.code.type_of(a).bits() <= 64 => {
                self.emit(ProbeKind::Overflow(op), decides.then_some(result), [a, b])
            }
            Op::Offset { index, scale, .. } if !inst.synthetic && !self.origins.constant[index] => {
                let extent = self.code.push(Op::Extent(result), &[Type::I64, Type::I64]);
                let element = self.code.int(Type::I64, scale.unsigned_abs().into());
                let last = self.code.binary(BinaryOp::Sub, extent[1], element);
                self.emit(ProbeKind::Index, self.origins.from_data[index].then_some(index), [extent[0], last]);
            }
            _ if !decides => {}
            Op::Select { condition, .. } => self.flag(condition),
            Op::Convert(Conversion::FloatToSigned | Conversion::FloatToUnsigned, a)
            | Op::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc | UnaryOp::RoundEven, a) => {
                self.step(a, result)
            }
            Op::Convert(Conversion::Bitcast, a) if self.code.type_of(a).is_float() => self.binade(a),
            Op::Convert(Conversion::Bitcast | Conversion::SignedToFloat | Conversion::UnsignedToFloat, a)
                if self.origins.coarse_fraction[a] =>
            {
                let a = self.low_word(a);
                self.step(a, a)
            }
            Op::Unary(UnaryOp::Sqrt, a) => self.emit(ProbeKind::Domain(None), None, [a, a]),
            Op::Unary(UnaryOp::FAbs, a) => self.emit(ProbeKind::Sign, None, [a, a]),
            Op::Binary(BinaryOp::FDiv | BinaryOp::CopySign, _, b) => self.sign(b),
            Op::Math(function, ref arguments) => self.math(function, arguments, result),
            _ => {}
        }
    }

    fn compare(&mut self, predicate: Predicate, [a, b]: [Value; 2], result: Value, decides: bool) {
        let mut outcome = decides.then_some(result);
        // Were both sides of a float `==` one outcome, bisection would step over the single point between them.
        if decides && predicate.order == Order::Float && predicate.less == predicate.greater {
            let less = self.code.compare(Order::Float.lt(), a, b);
            let (two, plain) = (self.code.int(Type::I64, 2), self.code.resize(result, Type::I64, false));
            if predicate.less != predicate.equal {
                outcome = Some(self.code.select(less, two, plain));
            }
        }
        if self.code.type_of(a).bits() <= 64 {
            return self.emit(ProbeKind::Compare(predicate), outcome, [a, b]);
        }
        let difference = self.code.binary(BinaryOp::Sub, a, b);
        let difference = self.code.convert(Conversion::SignedToFloat, difference, Type::F64);
        let zero = self.code.float(Type::F64, 0.0);
        self.emit(ProbeKind::Compare(Predicate { order: Order::Float, ..predicate }), outcome, [difference, zero]);
    }

    fn math(&mut self, function: MathFn, arguments: &[Value], result: Value) {
        use MathFn::*;
        let first = arguments[0];
        match function {
            Round => self.step(first, result),
            Logb | Ilogb | FrexpExponent | FrexpFraction => self.binade(first),
            Fmod | Remainder => {
                let whole_periods = self.code.binary(BinaryOp::FSub, first, result);
                let periods = self.code.binary(BinaryOp::FDiv, whole_periods, arguments[1]);
                let periods = self.code.unary(UnaryOp::RoundEven, periods);
                self.step(first, periods);
                self.emit(ProbeKind::Sign, None, [arguments[1], arguments[1]]);
            }
            Atan2 => self.sign(first),
            Fmin | Fmax | Fdim => self.emit(ProbeKind::Compare(Order::Float.lt()), None, [first, arguments[1]]),
            Asin | Acos | Acosh | Atanh | Log | Log2 | Log10 | Log1p | Pow | Tgamma | Y0 | Y1 | Yn => {
                self.emit(ProbeKind::Domain(Some(function)), None, [first, first])
            }
            _ => {}
        }
    }

    fn flag(&mut self, condition: Value) {
        if self.origins.raw_flag[condition] && self.origins.from_data[condition] {
            let no = self.code.int(Type::BOOL, 0);
            self.emit(ProbeKind::Compare(Order::Unsigned.ne()), Some(condition), [condition, no]);
        }
    }

    fn step(&mut self, operand: Value, step: Value) {
        let step = self.low_word(step);
        self.emit(ProbeKind::Step, Some(step), [operand, operand]);
    }

    fn sign(&mut self, value: Value) {
        if self.origins.from_data[value] {
            let sign = self.top_bits(value, 1);
            self.emit(ProbeKind::Sign, Some(sign), [value, value]);
        }
    }

    fn binade(&mut self, value: Value) {
        let sign_and_exponent = self.top_bits(value, if self.code.type_of(value) == Type::F32 { 9 } else { 12 });
        self.emit(ProbeKind::Binade, Some(sign_and_exponent), [value, value]);
    }

    fn top_bits(&mut self, float: Value, count: u32) -> Value {
        let width = self.code.type_of(float).bits();
        let ty = Type::Int(width as u8);
        let bits = self.code.convert(Conversion::Bitcast, float, ty);
        let rest = self.code.int(ty, (width - count).into());
        self.code.binary(BinaryOp::LShr, bits, rest)
    }

    fn low_word(&mut self, value: Value) -> Value {
        if self.code.type_of(value).bits() > 64 { self.code.resize(value, Type::I64, false) } else { value }
    }

    fn emit(&mut self, kind: ProbeKind, outcome: Option<Value>, operands: [Value; 2]) {
        let ty = self.code.type_of(operands[0]);
        let probe = self.probes.push(Probe { kind, ty, at: self.code.at, decides: outcome.is_some() });
        self.code.effect(Op::Probe { probe, outcome, operands });
    }
}
