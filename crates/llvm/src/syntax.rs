//! LLVM's types, values and instructions, with only what lowering needs.

use std::sync::Arc;

use ir::{BinaryOp, Predicate};

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Void,
    Int(u32),
    Float,
    Double,
    /// A float of this many bits that the IR has no type for.
    OtherFloat(u32),
    Ptr,
    Array(u64, Arc<Ty>),
    Vector(u64, Arc<Ty>),
    Struct {
        fields: Arc<[Ty]>,
        packed: bool,
    },
    /// An index into the module's named types.
    Named(usize),
    /// A function, by its result.
    Function(Arc<Ty>),
    Metadata,
    /// A label, a token, or a struct with no body.
    Opaque,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Typed<'a> {
    pub ty: Ty,
    pub operand: Operand<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<'a> {
    Local(&'a str),
    Global(&'a str),
    /// The bits of an integer or a float. Those beyond the type's width mean nothing.
    Bits(u128),
    /// Zero of any type, which also serves for `undef` and `poison`.
    Zero,
    Aggregate(Vec<Typed<'a>>),
    Splat(Box<Typed<'a>>),
    Bytes(Vec<u8>),
    Expression(Box<Operation<'a>>),
    /// Inline assembly, by its template and its constraints.
    Assembly(&'a str, &'a str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation<'a> {
    Binary(BinaryOp, Typed<'a>, Typed<'a>),
    FloatRemainder(Typed<'a>, Typed<'a>),
    Negate(Typed<'a>),
    Freeze(Typed<'a>),
    Compare(Predicate, Typed<'a>, Typed<'a>),
    Cast(Cast, Typed<'a>, Ty),
    Select(Typed<'a>, Typed<'a>, Typed<'a>),
    ElementPointer {
        element: Ty,
        base: Typed<'a>,
        indices: Vec<Typed<'a>>,
    },
    ExtractValue(Typed<'a>, Vec<u64>),
    InsertValue(Typed<'a>, Typed<'a>, Vec<u64>),
    ExtractElement {
        vector: Typed<'a>,
        index: Typed<'a>,
    },
    InsertElement {
        vector: Typed<'a>,
        element: Typed<'a>,
        index: Typed<'a>,
    },
    Shuffle {
        first: Typed<'a>,
        second: Typed<'a>,
        mask: Typed<'a>,
    },
    Alloca(Ty, Option<Typed<'a>>),
    Load(Ty, Typed<'a>),
    Store {
        value: Typed<'a>,
        address: Typed<'a>,
    },
    ReadModifyWrite {
        operator: &'a str,
        address: Typed<'a>,
        value: Typed<'a>,
    },
    CompareExchange {
        address: Typed<'a>,
        expected: Typed<'a>,
        new: Typed<'a>,
    },
    Call(Call<'a>),
    /// The incoming values, with the labels of the blocks that they come from.
    Phi(Ty, Vec<(Operand<'a>, &'a str)>),
    /// Ties a source variable to a local value, or to the memory that the value points to.
    Variable {
        local: &'a str,
        variable: u32,
        in_memory: bool,
    },
    Nothing,
    /// The reason why this instruction cannot be followed.
    Unsupported(String),

    Jump(&'a str),
    Branch(Typed<'a>, &'a str, &'a str),
    Switch {
        value: Typed<'a>,
        default: &'a str,
        cases: Vec<(u128, &'a str)>,
    },
    /// A call, and where it returns to. Nothing unwinds.
    Invoke(Call<'a>, &'a str),
    Return(Option<Typed<'a>>),
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cast {
    Numeric(ir::Conversion),
    PointerToInt,
    IntToPointer,
    Reinterpret,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call<'a> {
    pub result: Ty,
    pub callee: Operand<'a>,
    pub arguments: Vec<Typed<'a>>,
}

pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub operation: Operation<'a>,
    /// Its `DILocation`.
    pub location: Option<u32>,
    /// Marked `!nosanitize`.
    pub synthetic: bool,
    pub volatile: bool,
    /// It reads memory that another thread or an interrupt may write.
    pub atomic: bool,
}

pub struct BasicBlock<'a> {
    pub label: std::borrow::Cow<'a, str>,
    pub instructions: Vec<Instruction<'a>>,
}

/// The first line of a function's definition or declaration.
pub struct Header<'a> {
    pub result: Ty,
    pub parameters: Vec<Formal<'a>>,
}

pub struct Formal<'a> {
    pub name: &'a str,
    pub ty: Ty,
    pub attributes: Attributes,
}

#[derive(Default)]
pub struct Attributes {
    /// `sret`: points to where the result goes.
    pub is_result: bool,
    /// `byval`: the callee works on its own copy of this type.
    pub copied: Option<Ty>,
    /// `dereferenceable`
    pub pointee_size: Option<u64>,
    /// The callee keeps no way to reach what it points to.
    pub is_transient: bool,
}

pub struct GlobalVariable<'a> {
    pub constant: bool,
    pub initial: Typed<'a>,
}

impl<'a> Operand<'a> {
    /// Looks through the casts that typed pointers need.
    pub fn uncast(&self) -> &Operand<'a> {
        match self {
            Operand::Expression(operation) => match &**operation {
                Operation::Cast(Cast::Reinterpret, inner, Ty::Ptr) => inner.operand.uncast(),
                _ => self,
            },
            _ => self,
        }
    }
}

impl Typed<'_> {
    /// The signed value of an integer literal.
    pub fn integer(&self) -> Option<i128> {
        match (&self.ty, &self.operand) {
            (Ty::Int(_), Operand::Zero) => Some(0),
            (&Ty::Int(width @ 1..=128), &Operand::Bits(bits)) => Some(ir::Type::Int(width as u8).signed(bits)),
            _ => None,
        }
    }
}
