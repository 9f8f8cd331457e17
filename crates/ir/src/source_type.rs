//! Types and signatures as the source language has them, with typedefs resolved.

use cranelift_entity::PrimaryMap;

use crate::{Target, Type, TypeId};

/// Types refer to each other by id, so a struct can point to its own type.
pub type SourceTypes = PrimaryMap<TypeId, SourceType>;

#[derive(Clone, Debug, PartialEq)]
pub enum SourceType {
    Void,
    Bool,
    /// `is_char` is for C's plain `char`, which strings are made of.
    Int {
        bits: u8,
        signed: bool,
        is_char: bool,
    },
    /// `Type::F32` or `Type::F64`.
    Float(Type),
    Enum {
        name: String,
        bits: u8,
        signed: bool,
        variants: Vec<(String, i128)>,
    },
    Pointer {
        pointee: TypeId,
        to_const: bool,
    },
    /// A flexible array member has no length.
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    /// A complex number is a struct of `re` and `im`.
    Struct {
        name: String,
        size: u64,
        fields: Vec<Field>,
    },
    Union {
        name: String,
        size: u64,
        fields: Vec<Field>,
    },
    Function,
    /// Rust's `char`.
    Char,
    /// Rust's `&T`, `&mut T` or `Box<T>`: a pointer to exactly one object.
    Reference {
        pointee: TypeId,
        mutable: bool,
        /// True for a `Box`, which its holder frees.
        owned: bool,
    },
    Sequence(Sequence),
    Choice(Choice),
    /// An incomplete type, or one that seamline has no values of, such as `long double`.
    Opaque {
        name: String,
        size: Option<u64>,
    },
}

/// A Rust value that holds a pointer to its elements and their number: `&[T]`, `&str`, `Vec<T>`, `String`, `Box<[T]>`.
/// The offsets are in bytes, and each of those fields is as wide as a pointer.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence {
    pub name: String,
    pub size: u64,
    pub element: TypeId,
    pub pointer_offset: u64,
    pub length_offset: u64,
    pub capacity_offset: Option<u64>,
    /// Whether the holder may change the elements.
    pub mutable: bool,
    /// Whether the elements are the bytes of UTF-8 text.
    pub is_text: bool,
}

/// A Rust enum with fields, such as `Option` and `Result`.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub name: String,
    pub size: u64,
    /// The byte offset and type of the integer that tells the variants apart, if there are several.
    pub tag: Option<(u64, Type)>,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: String,
    /// With none, it is the variant for every tag that no other has: the tag then overlays one of its fields.
    pub tag: Option<u128>,
    /// Placed from the start of the whole enum. Those of a tuple are named "0", "1" and so on, as in a `Struct`.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// Empty for an anonymous struct or union, and for padding.
    pub name: String,
    pub ty: TypeId,
    pub bit_offset: u64,
    /// The width of a bit-field.
    pub bit_width: Option<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub ty: TypeId,
}

/// A function's parameters and result in the source, and how they travel in its [`crate::Signature`].
#[derive(Clone, Debug, PartialEq)]
pub struct Prototype {
    pub parameters: Vec<Parameter>,
    pub result: TypeId,
    /// If `Indirect`, the first value in the signature points to where the result goes.
    pub result_passing: Passing,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub ty: TypeId,
    pub passing: Passing,
    /// The 8 of `int a[8]`, which the type of a C parameter does not keep.
    pub declared_extent: Option<Extent>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    Fixed(u64),
    /// An expression in the other parameters, as in `double a[n]`.
    Expression(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Passing {
    /// As these values of the signature, in order, each overlaid on the object at a byte offset. A piece may reach past
    /// the end of the object, and a `bool` may travel as one bit. Something of size zero has no pieces.
    Direct(Vec<(u64, Type)>),
    /// As one pointer to a copy of the object.
    Indirect,
}

impl SourceType {
    /// The bytes that an object takes, if the type is complete.
    pub fn size(&self, types: &SourceTypes, target: Target) -> Option<u64> {
        match self {
            SourceType::Void | SourceType::Function => None,
            SourceType::Array { element, length } => types[*element].size(types, target)?.checked_mul((*length)?),
            SourceType::Struct { size, .. } | SourceType::Union { size, .. } => Some(*size),
            SourceType::Opaque { size, .. } => *size,
            SourceType::Sequence(Sequence { size, .. }) | SourceType::Choice(Choice { size, .. }) => Some(*size),
            _ => self.scalar().map(|ty| target.size_of(ty)),
        }
    }

    /// The type to load an object with, if one value holds it.
    pub fn scalar(&self) -> Option<Type> {
        match self {
            SourceType::Bool => Some(Type::I8),
            SourceType::Int { bits, .. } | SourceType::Enum { bits, .. } => Some(Type::Int(*bits)),
            SourceType::Float(ty) => Some(*ty),
            SourceType::Char => Some(Type::I32),
            SourceType::Pointer { .. } | SourceType::Reference { .. } => Some(Type::Ptr),
            _ => None,
        }
    }
}
