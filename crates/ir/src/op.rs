//! Operations. `eval` gives each pure one its meaning.

use crate::{FaultId, Func, Global, ProbeId, Slot, Value};

/// An operation. Result types are those of the instruction's result values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a number, or of a pointer that has no object, such as null.
    Const(u128),
    Unary(UnaryOp, Value),
    /// Both operands and the result have one type.
    Binary(BinaryOp, Value, Value),
    Compare(Predicate, Value, Value),
    /// Whether the exact result does not fit the operands' type.
    Overflows(OverflowOp, Value, Value),
    Convert(Conversion, Value),
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    /// A pure function of the C library, in the precision of its first operand.
    Math(MathFn, Vec<Value>),

    SlotAddress(Slot),
    GlobalAddress(Global),
    FunctionAddress(Func),
    /// `base + index * scale` bytes, with a signed 64-bit index. However far it goes, it stays with its object.
    Offset {
        base: Value,
        index: Value,
        scale: i64,
    },
    /// Two 64-bit results: the pointer's signed offset, and the size of its object, which is 0 if it has no live one.
    Extent(Value),
    Load {
        address: Value,
    },
    Store {
        address: Value,
        value: Value,
    },
    Memory(MemoryOp, Vec<Value>),

    Call {
        callee: Func,
        arguments: Vec<Value>,
    },
    CallIndirect {
        callee: Value,
        arguments: Vec<Value>,
    },

    /// Ends the execution with the fault unless `ok`.
    Check {
        ok: Value,
        fault: FaultId,
    },
    /// Ends the execution as of no interest unless the condition holds.
    Assume(Value),

    /// The low bits of the input cell at a 64-bit index; 0 beyond the last cell. The result is at most 64 bits wide.
    Input(Value),
    /// Writes the zero-extended bits of a value of at most 64 bits to the output word at a 64-bit index.
    Output {
        index: Value,
        value: Value,
    },
    /// Says whose code runs from here on.
    Phase(Phase),
    /// Joins `outcome`, if any, to the path, and shows the operands to a trace. All are at most 64 bits wide.
    Probe {
        probe: ProbeId,
        outcome: Option<Value>,
        operands: [Value; 2],
    },
}

/// The part of an execution. Only decisions of the `Subject` phase belong to the path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Arguments are built and `requires` is evaluated. Executions start here.
    #[default]
    Setup,
    Subject,
    /// Outputs are collected and `ensures` is evaluated.
    Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    /// The width, for 0.
    LeadingZeros,
    /// The width, for 0.
    TrailingZeros,
    CountOnes,
    SwapBytes,
    ReverseBits,
}

/// Integer operations wrap. Division and remainder by zero give 0, and a shift amount is taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    FAdd,
    FSub,
    FMul,
    FDiv,
    CopySign,
}

/// A comparison: the orderings of its operands for which it is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub order: Order,
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    /// Only floats can be unordered.
    pub unordered: bool,
}

/// How operands are ordered. Pointers are `Unsigned`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Signed,
    Unsigned,
    Float,
}

impl Order {
    const fn when(self, less: bool, equal: bool, greater: bool) -> Predicate {
        Predicate { order: self, less, equal, greater, unordered: false }
    }

    pub const fn lt(self) -> Predicate {
        self.when(true, false, false)
    }

    pub const fn le(self) -> Predicate {
        self.when(true, true, false)
    }

    pub const fn eq(self) -> Predicate {
        self.when(false, true, false)
    }

    /// C's `!=`, which is true of a NaN.
    pub const fn ne(self) -> Predicate {
        self.eq().negated()
    }

    pub const fn ge(self) -> Predicate {
        self.when(false, true, true)
    }

    pub const fn gt(self) -> Predicate {
        self.when(false, false, true)
    }
}

impl Predicate {
    pub const fn negated(self) -> Predicate {
        let unordered = matches!(self.order, Order::Float) && !self.unordered;
        Predicate { order: self.order, less: !self.less, equal: !self.equal, greater: !self.greater, unordered }
    }

    /// The same comparison, for exchanged operands.
    pub const fn swapped(self) -> Predicate {
        Predicate { less: self.greater, greater: self.less, ..self }
    }

    pub fn holds(self, ordering: Option<std::cmp::Ordering>) -> bool {
        match ordering {
            Some(std::cmp::Ordering::Less) => self.less,
            Some(std::cmp::Ordering::Equal) => self.equal,
            Some(std::cmp::Ordering::Greater) => self.greater,
            None => self.unordered,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverflowOp {
    SAdd,
    UAdd,
    SSub,
    USub,
    SMul,
    UMul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    Truncate,
    ZeroExtend,
    SignExtend,
    /// Between `F32` and `F64`.
    FloatResize,
    /// Saturates, and gives 0 for NaN.
    FloatToSigned,
    /// Saturates, and gives 0 for NaN.
    FloatToUnsigned,
    SignedToFloat,
    UnsignedToFloat,
    /// Between a float and the integer of its width.
    Bitcast,
    /// To the integer of the target's pointer width.
    PointerToInt,
    /// From the integer of the target's pointer width.
    IntToPointer,
}

/// Operations on whole objects and ranges. Sizes are unsigned 64-bit values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryOp {
    /// `(size) -> pointer`, zeroed, as `calloc`.
    Allocate,
    /// `(pointer, size) -> pointer`, as `realloc`.
    Reallocate,
    /// `(pointer)`, as `free`.
    Free,
    /// `(size) -> pointer`, zeroed and counted as stack: a variable-length array. It dies with the call.
    AllocateLocal,
    /// `() -> 64-bit mark` for `ReleaseLocals`.
    MarkLocals,
    /// `(mark)`: ends what `AllocateLocal` made since the mark.
    ReleaseLocals,
    /// `(size) -> pointer`, zeroed: memory that the caller of the subject owns. It may be freed.
    AllocateArgument,
    /// `(to, from, size)`, as `memmove`.
    Move,
    /// `(to, from, size)`, as `memcpy`: ranges that overlap and are not the same are a fault.
    Copy,
    /// `(to, 8-bit value, size)`, as `memset`.
    Fill,
}

macro_rules! math_functions {
    ($($variant:ident $name:literal $arity:literal,)*) => {
        /// Operands and result are floats of one type, but `Ldexp`, `Powi`, `Jn` and `Yn` take a 32-bit integer as their
        /// second operand, and `Ilogb` and `FrexpExponent` return one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum MathFn {
            $($variant,)*
        }

        impl MathFn {
            pub const ALL: &[MathFn] = &[$(MathFn::$variant,)*];

            /// C's name for the `double` version, where C has one.
            pub fn name(self) -> &'static str {
                match self {
                    $(MathFn::$variant => $name,)*
                }
            }

            pub fn arity(self) -> usize {
                match self {
                    $(MathFn::$variant => $arity,)*
                }
            }
        }
    };
}

math_functions! {
    Sin "sin" 1, Cos "cos" 1, Tan "tan" 1, Asin "asin" 1, Acos "acos" 1, Atan "atan" 1, Atan2 "atan2" 2,
    Sinh "sinh" 1, Cosh "cosh" 1, Tanh "tanh" 1, Asinh "asinh" 1, Acosh "acosh" 1, Atanh "atanh" 1,
    Exp "exp" 1, Exp2 "exp2" 1, Exp10 "exp10" 1, Expm1 "expm1" 1,
    Log "log" 1, Log2 "log2" 1, Log10 "log10" 1, Log1p "log1p" 1, Logb "logb" 1, Ilogb "ilogb" 1,
    Pow "pow" 2, Powi "powi" 2, Cbrt "cbrt" 1, Hypot "hypot" 2, Fma "fma" 3,
    Erf "erf" 1, Erfc "erfc" 1, Lgamma "lgamma" 1, Tgamma "tgamma" 1,
    J0 "j0" 1, J1 "j1" 1, Jn "jn" 2, Y0 "y0" 1, Y1 "y1" 1, Yn "yn" 2,
    Fmod "fmod" 2, Remainder "remainder" 2, Round "round" 1, Fmin "fmin" 2, Fmax "fmax" 2, Fdim "fdim" 2,
    Nextafter "nextafter" 2, Ldexp "ldexp" 2, FrexpFraction "frexp_fraction" 1, FrexpExponent "frexp_exponent" 1,
}

/// Lists an operation's operands once, for shared and for mutable access.
macro_rules! visit_operands {
    ($op:expr, $visit:ident, $iter:ident) => {
        match $op {
            Op::Const(_) | Op::SlotAddress(_) | Op::GlobalAddress(_) | Op::FunctionAddress(_) | Op::Phase(_) => {}
            Op::Unary(_, a)
            | Op::Convert(_, a)
            | Op::Extent(a)
            | Op::Load { address: a }
            | Op::Check { ok: a, .. }
            | Op::Assume(a)
            | Op::Input(a) => $visit(a),
            Op::Binary(_, a, b)
            | Op::Compare(_, a, b)
            | Op::Overflows(_, a, b)
            | Op::Offset { base: a, index: b, .. }
            | Op::Store { address: a, value: b }
            | Op::Output { index: a, value: b } => [a, b].into_iter().for_each($visit),
            Op::Select { condition, if_true, if_false } => [condition, if_true, if_false].into_iter().for_each($visit),
            Op::Math(_, arguments) | Op::Memory(_, arguments) | Op::Call { arguments, .. } => {
                arguments.$iter().for_each($visit)
            }
            Op::CallIndirect { callee, arguments } => std::iter::once(callee).chain(arguments).for_each($visit),
            Op::Probe { outcome, operands, .. } => outcome.$iter().chain(operands).for_each($visit),
        }
    };
}

impl Op {
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        visit_operands!(self, visit, iter)
    }

    pub fn for_each_operand_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        visit_operands!(self, visit, iter_mut)
    }

    /// Whether the results depend on the operands alone, and nothing else happens.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Op::Const(_)
                | Op::Unary(..)
                | Op::Binary(..)
                | Op::Compare(..)
                | Op::Overflows(..)
                | Op::Convert(..)
                | Op::Select { .. }
                | Op::Math(..)
                | Op::SlotAddress(_)
                | Op::GlobalAddress(_)
                | Op::FunctionAddress(_)
                | Op::Offset { .. }
                | Op::Input(_)
        )
    }
}
