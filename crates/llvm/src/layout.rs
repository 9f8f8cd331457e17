//! Sizes, offsets, and the scalars that make up a type.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ir::{Signature, Target, Type};

use crate::parse::Parser;
use crate::syntax::{Header, Ty};
use crate::{MAX_DEPTH, Module, Result, unreadable};

/// The most parts that a value outside memory may have.
const MAX_PARTS: usize = 4096;

/// Alignments are in bytes, and listed by width in bits.
pub struct DataLayout {
    pub target: Target,
    pointer_alignment: u64,
    integers: Vec<(u64, u64)>,
    floats: Vec<(u64, u64)>,
    vectors: Vec<(u64, u64)>,
}

pub struct NamedType {
    text: Range<usize>,
    record: OnceLock<Arc<Record>>,
}

/// A struct, laid out.
pub struct Record {
    pub fields: Vec<(u64, Ty)>,
    size: u64,
    alignment: u64,
}

impl Default for DataLayout {
    fn default() -> Self {
        DataLayout {
            target: Target::default(),
            pointer_alignment: 8,
            integers: vec![(8, 1), (16, 2), (32, 4), (64, 4)],
            floats: Vec::new(),
            vectors: Vec::new(),
        }
    }
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<DataLayout> {
        let mut layout = DataLayout::default();
        for entry in text.split('-') {
            let Some((letter, rest)) = entry.split_at_checked(1) else { continue };
            let numbers: Vec<u64> = rest.split(':').map(|number| number.parse::<u16>().unwrap_or(0).into()).collect();
            let (table, bits, alignment) = match (letter, &numbers[..]) {
                ("E", _) => return Err("is for a big-endian target, which seamline does not support".into()),
                ("p", &[0, bits @ (16 | 32 | 64), alignment, ..]) => {
                    layout.target.pointer_bytes = (bits / 8) as u8;
                    layout.pointer_alignment = (alignment / 8).max(1);
                    continue;
                }
                ("p", &[0, bits, ..]) => {
                    return Err(format!("has {bits}-bit pointers, which seamline does not support"));
                }
                ("i", &[bits, alignment, ..]) => (&mut layout.integers, bits, alignment),
                ("f", &[bits, alignment, ..]) => (&mut layout.floats, bits, alignment),
                ("v", &[bits, alignment, ..]) => (&mut layout.vectors, bits, alignment),
                _ => continue,
            };
            table.retain(|&(width, _)| width != bits);
            table.push((bits, (alignment / 8).max(1)));
            table.sort_unstable();
        }
        Ok(layout)
    }

    pub fn pointer_integer(&self) -> Type {
        Type::Int(self.target.pointer_bytes * 8)
    }

    fn integer_alignment(&self, bits: u64) -> u64 {
        self.integers.iter().find(|&&(width, _)| width >= bits).or(self.integers.last()).map_or(1, |entry| entry.1)
    }
}

impl NamedType {
    pub fn new(text: Range<usize>) -> NamedType {
        NamedType { text, record: OnceLock::new() }
    }
}

impl Ty {
    pub fn scalar(&self) -> Result<Type> {
        match *self {
            Ty::Int(bits @ 1..=128) => Ok(Type::Int(bits as u8)),
            Ty::Int(bits) => Err(format!("uses an integer of {bits} bits")),
            Ty::Float => Ok(Type::F32),
            Ty::Double => Ok(Type::F64),
            Ty::Ptr => Ok(Type::Ptr),
            Ty::OtherFloat(16) => Err("uses 16-bit floats".into()),
            Ty::OtherFloat(_) => Err("uses long double".into()),
            _ => Err(unreadable("expected a scalar type")),
        }
    }

    /// The type of a vector's elements, or of a scalar.
    pub fn lane(&self) -> Result<Type> {
        if let Ty::Vector(_, element) = self { element.scalar() } else { self.scalar() }
    }
}

impl Module {
    /// The distance between array elements of this type.
    pub(crate) fn size_of(&self, ty: &Ty) -> Result<u64> {
        Ok(self.measure(ty, 0)?.0)
    }

    /// The offset and type of a field or an element.
    pub(crate) fn member(&self, ty: &Ty, index: u64) -> Result<(u64, Ty)> {
        if let Ty::Array(_, element) | Ty::Vector(_, element) = ty {
            return Ok((self.size_of(element)?.checked_mul(index).ok_or_else(too_large)?, (**element).clone()));
        }
        self.record(ty, 0)?.fields.get(index as usize).cloned().ok_or_else(|| unreadable("no such field"))
    }

    /// The scalars that a value of this type is split into, with their offsets in memory.
    pub(crate) fn leaves(&self, ty: &Ty) -> Result<Vec<(u64, Type)>> {
        let mut leaves = Vec::new();
        let mut pending = vec![(0u64, ty.clone())];
        let mut budget = MAX_PARTS;
        while let Some((offset, ty)) = pending.pop() {
            let count = match &ty {
                Ty::Void => 0,
                Ty::Array(count, _) | Ty::Vector(count, _) => *count as usize,
                Ty::Struct { .. } | Ty::Named(_) => self.record(&ty, 0)?.fields.len(),
                _ => {
                    leaves.push((offset, ty.scalar()?));
                    continue;
                }
            };
            budget = budget.checked_sub(count).ok_or("passes a very large struct or array in registers")?;
            for index in (0..count as u64).rev() {
                let (inner, member) = self.member(&ty, index)?;
                pending.push((offset.wrapping_add(inner), member));
            }
        }
        Ok(leaves)
    }

    pub(crate) fn leaf_types(&self, ty: &Ty) -> Result<Vec<Type>> {
        if matches!(ty, Ty::Int(_) | Ty::Float | Ty::Double | Ty::Ptr) {
            return Ok(vec![ty.scalar()?]);
        }
        Ok(self.leaves(ty)?.into_iter().map(|(_, ty)| ty).collect())
    }

    /// The leaves of a parameter or result. One that cannot be split, such as a `long double`, keeps its place with a
    /// stand-in, so that only code which uses it is unsupported.
    pub(crate) fn passed_leaves(&self, ty: &Ty) -> Vec<(u64, Type)> {
        self.leaves(ty).unwrap_or_else(|_| vec![(0, Type::I64)])
    }

    pub(crate) fn signature(&self, header: &Header) -> Signature {
        let types = |ty| self.passed_leaves(ty).into_iter().map(|(_, ty)| ty);
        Signature {
            parameters: header.parameters.iter().flat_map(|formal| types(&formal.ty)).collect(),
            results: types(&header.result).collect(),
        }
    }

    /// Size and alignment.
    fn measure(&self, ty: &Ty, depth: u32) -> Result<(u64, u64)> {
        if depth > MAX_DEPTH {
            return Err("uses a type that is nested too deeply".into());
        }
        let layout = &self.layout;
        let listed = |table: &[(u64, u64)], bytes: u64| {
            let entry = table.iter().find(|&&(bits, _)| bits / 8 == bytes);
            (bytes, entry.map_or(bytes.checked_next_power_of_two().unwrap_or(1), |entry| entry.1))
        };
        let (size, alignment) = match ty {
            Ty::Int(bits) => (bits.div_ceil(8).into(), layout.integer_alignment((*bits).into())),
            Ty::Float => listed(&layout.floats, 4),
            Ty::Double => listed(&layout.floats, 8),
            Ty::OtherFloat(bits) => listed(&layout.floats, (bits / 8).into()),
            Ty::Ptr => (layout.target.pointer_bytes.into(), layout.pointer_alignment),
            Ty::Array(count, element) | Ty::Vector(count, element) => {
                let (stride, alignment) = self.measure(element, depth + 1)?;
                let size = stride.checked_mul(*count).ok_or_else(too_large)?;
                if matches!(ty, Ty::Vector(..)) { listed(&layout.vectors, size) } else { (size, alignment) }
            }
            _ => self.record(ty, depth).map(|record| (record.size, record.alignment))?,
        };
        Ok((size.checked_next_multiple_of(alignment).ok_or_else(too_large)?, alignment))
    }

    fn record(&self, ty: &Ty, depth: u32) -> Result<Arc<Record>> {
        match ty {
            Ty::Struct { fields, packed } => self.lay_out(fields, *packed, depth).map(Arc::new),
            Ty::Named(index) => {
                let named = &self.named_types[*index];
                if let Some(record) = named.record.get() {
                    return Ok(record.clone());
                }
                let Ty::Struct { fields, packed } = Parser::new(self, &self.text[named.text.clone()]).ty()? else {
                    return Err("uses an incomplete type".into());
                };
                let record = Arc::new(self.lay_out(&fields, packed, depth)?);
                Ok(named.record.get_or_init(|| record).clone())
            }
            _ => Err(unreadable("expected a type with a size")),
        }
    }

    fn lay_out(&self, fields: &[Ty], packed: bool, depth: u32) -> Result<Record> {
        let mut record = Record { fields: Vec::with_capacity(fields.len()), size: 0, alignment: 1 };
        for field in fields {
            let (size, alignment) = self.measure(field, depth + 1)?;
            let alignment = if packed { 1 } else { alignment };
            let offset = record.size.checked_next_multiple_of(alignment).ok_or_else(too_large)?;
            record.fields.push((offset, field.clone()));
            record.size = offset.checked_add(size).ok_or_else(too_large)?;
            record.alignment = record.alignment.max(alignment);
        }
        Ok(record)
    }
}

pub fn too_large() -> String {
    "uses an object that is too large".into()
}
