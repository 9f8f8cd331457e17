//! The numbers that a value from outside is made of.

use contract::IntRange;
use ir::{BinaryOp, Builder, Field, Op, Program, SourceType, Type, TypeId, Value};
use subject::{Cell, Length, Scalar, Shape};

use crate::bounds::Bounds;
use crate::path::{Path, Step};

const MAX_NESTING: usize = 16;

#[derive(Clone, PartialEq)]
pub struct Form {
    /// Its leaves index `numbers`.
    shape: Shape,
    pub numbers: Vec<Number>,
}

#[derive(Clone, PartialEq)]
pub struct Number {
    cell: Cell,
    steps: Vec<Step>,
    bit_offset: u64,
    /// The type that it is stored with. A bit-field has none.
    storage: Option<Type>,
}

impl Form {
    /// `None` unless the type is made of numbers alone, and of at most so many.
    pub fn of(program: &Program, ty: TypeId, most: usize) -> Option<Form> {
        let mut walk = Walk { program, most, steps: Vec::new(), numbers: Vec::new() };
        let shape = walk.shape(ty, 0, None)?;
        (!walk.numbers.is_empty()).then_some(Form { shape, numbers: walk.numbers })
    }

    /// Narrows each number to what conditions on the object at `path` leave of it.
    pub fn bound(&mut self, path: &Path, bounds: &mut Bounds) {
        for Number { cell, steps, .. } in &mut self.numbers {
            let path = steps.iter().fold(path.clone(), |path, step| path.then(step.clone()));
            let (low, high) = bounds.of_cell(&path, cell.scalar, &[]);
            if cell.scalar.is_float() {
                (cell.low, cell.high) = (low, high);
            } else {
                narrow(cell, cell.scalar.integer(low), cell.scalar.integer(high));
            }
        }
    }

    pub fn limit_integers(&mut self, low: i128, high: i128) {
        let cells = self.numbers.iter_mut().map(|number| &mut number.cell);
        cells.filter(|cell| !cell.scalar.is_float()).for_each(|cell| narrow(cell, low, high));
    }

    /// Appends the cells of one value, and gives their shape.
    pub fn add_cells(&self, cells: &mut Vec<Cell>) -> Shape {
        let shape = self.shape.moved(&|index| index + cells.len(), &|length| length);
        cells.extend(self.numbers.iter().map(|number| number.cell.clone()));
        shape
    }

    /// The value of a form that is one number, in the type that it is stored with.
    pub fn value(&self, b: &mut Builder, cell: Value) -> Value {
        self.numbers[0].read(b, cell)
    }

    /// Writes the value whose cells start at `first`.
    pub fn store(&self, b: &mut Builder, address: Value, first: Value) {
        for (k, number) in (0..).zip(&self.numbers) {
            let step = b.int(Type::I64, k);
            let cell = b.binary(BinaryOp::Add, first, step);
            let (value, place) = (number.read(b, cell), b.offset(address, (number.bit_offset / 8) as i64));
            match number.storage {
                Some(_) => b.store(place, value),
                None => store_bits(b, place, (number.bit_offset % 8) as u32, value),
            }
        }
    }
}

impl Number {
    fn read(&self, b: &mut Builder, cell: Value) -> Value {
        let value = b.value(Op::Input(cell), self.cell.scalar.ty());
        self.storage.map_or(value, |storage| b.resize(value, storage, false))
    }
}

fn store_bits(b: &mut Builder, address: Value, shift: u32, value: Value) {
    let ty = b.type_of(value);
    let unit = Type::Int((shift + ty.bits()).next_multiple_of(8) as u8);
    let (wide, amount) = (b.resize(value, unit, false), b.int(unit, shift.into()));
    let (old, others) = (b.load(unit, address), b.int(unit, !(ty.mask() << shift) as i128));
    let (placed, kept) = (b.binary(BinaryOp::Shl, wide, amount), b.binary(BinaryOp::And, old, others));
    let new = b.binary(BinaryOp::Or, kept, placed);
    b.store(address, new);
}

/// Keeps an integer cell within limits, unless nothing would be left of it.
fn narrow(cell: &mut Cell, low: i128, high: i128) {
    let (scalar, mask) = (cell.scalar, cell.scalar.ty().mask() as u64);
    let (low, high) = (low.max(scalar.integer(cell.low)), high.min(scalar.integer(cell.high)));
    if low <= high {
        cell.choices.retain(|&choice| (low..=high).contains(&scalar.integer(choice)));
        cell.low = cell.choices.first().copied().unwrap_or(low as u64 & mask);
        cell.high = cell.choices.last().copied().unwrap_or(high as u64 & mask);
    }
}

fn whole_cell(scalar: Scalar, variants: &[(String, i128)]) -> Cell {
    let (ty, mask) = (scalar.ty(), scalar.ty().mask() as u64);
    let (low, high) = match scalar {
        Scalar::Int { bits, signed } => {
            let IntRange { low, high } = IntRange::of_type(bits, signed);
            (low as u64 & mask, high as u64 & mask)
        }
        _ if scalar.is_float() => {
            let largest = if ty == Type::F32 { f32::MAX.into() } else { f64::MAX };
            (ty.float_bits(-largest) as u64, ty.float_bits(largest) as u64)
        }
        _ => (0, 1),
    };
    let mut choices: Vec<u64> = variants.iter().map(|&(_, value)| value as u64 & mask).collect();
    choices.sort_by_key(|&choice| scalar.integer(choice));
    choices.dedup();
    Cell { scalar, low: *choices.first().unwrap_or(&low), high: *choices.last().unwrap_or(&high), choices }
}

struct Walk<'a> {
    program: &'a Program,
    most: usize,
    steps: Vec<Step>,
    numbers: Vec<Number>,
}

impl Walk<'_> {
    fn shape(&mut self, ty: TypeId, bit_offset: u64, bit_width: Option<u8>) -> Option<Shape> {
        let source = &self.program.types[ty];
        let scalar = match *source {
            _ if self.steps.len() > MAX_NESTING => return None,
            SourceType::Bool => Scalar::Bool,
            SourceType::Float(Type::F32) => Scalar::F32,
            SourceType::Float(_) => Scalar::F64,
            SourceType::Int { bits: bits @ ..=64, signed, .. }
            | SourceType::Enum { bits: bits @ ..=64, signed, .. } => {
                Scalar::Int { bits: bit_width.unwrap_or(bits).clamp(1, 64), signed }
            }
            SourceType::Struct { ref fields, .. } => return self.record(fields.iter(), bit_offset),
            SourceType::Union { ref fields, .. } => {
                let largest = fields.iter().rev().max_by_key(|field| self.size(field.ty));
                return self.record(largest.into_iter(), bit_offset);
            }
            SourceType::Array { element, length: Some(length) } if length <= self.most as u64 => {
                let stride = 8 * self.size(element)?;
                let item = |k| self.inside(Step::Index(k), element, bit_offset + k * stride, None);
                return Some(Shape::List {
                    items: (0..length).map(item).collect::<Option<_>>()?,
                    length: Length::Full,
                });
            }
            _ => return None,
        };
        let variants = if let SourceType::Enum { variants, .. } = source { &variants[..] } else { &[] };
        let (cell, storage) = (whole_cell(scalar, variants), source.scalar().filter(|_| bit_width.is_none()));
        self.numbers.push(Number { cell, steps: self.steps.clone(), bit_offset, storage });
        (self.numbers.len() <= self.most).then(|| Shape::Leaf(self.numbers.len() - 1, scalar))
    }

    fn record<'f>(&mut self, fields: impl Iterator<Item = &'f Field>, start: u64) -> Option<Shape> {
        let mut members = Vec::new();
        for Field { name, ty, bit_offset, bit_width } in fields {
            if !name.is_empty() {
                let shape = self.inside(Step::Field(name.clone()), *ty, start + bit_offset, *bit_width)?;
                members.push((name.clone(), shape));
            } else if bit_width.is_none()
                && let Shape::Record(inner) = self.shape(*ty, start + bit_offset, None)?
            {
                members.extend(inner);
            }
        }
        Some(Shape::Record(members))
    }

    fn inside(&mut self, step: Step, ty: TypeId, bit_offset: u64, bit_width: Option<u8>) -> Option<Shape> {
        self.steps.push(step);
        let shape = self.shape(ty, bit_offset, bit_width);
        self.steps.pop();
        shape
    }

    fn size(&self, ty: TypeId) -> Option<u64> {
        self.program.types[ty].size(&self.program.types, self.program.target)
    }
}
