//! How structured values lie in a row of cells or words.

use ir::Type;

/// One number of the input.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub scalar: Scalar,
    /// The bits of the least value that `requires` may admit. Bounds are sound, not tight: the entry decides.
    pub low: u64,
    /// The bits of the greatest. For a float, both are finite unless the contract names an infinity.
    pub high: u64,
    /// The only values, where they are few: an enum's variants. Empty if any in range will do.
    pub choices: Vec<u64>,
}

/// How to read the low bits of a cell or word. The bits above them are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// At most 64 bits.
    Int {
        bits: u8,
        signed: bool,
    },
    F32,
    F64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// The cell or word at this index.
    Leaf(usize, Scalar),
    /// An array, or a pointer to scalars. Only the first `length` items are in use.
    List { items: Vec<Shape>, length: Length },
    /// A struct, or a pointer to one.
    Record(Vec<(String, Shape)>),
    /// Something that is not searched or shown, such as a null pointer.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// Every item.
    Full,
    /// The entry computes it from other inputs, and writes it to this word before anything can fail.
    Word(usize),
    /// It is an input of its own, in this cell: the length of a string.
    Cell(usize),
}

impl Scalar {
    pub fn ty(self) -> Type {
        match self {
            Scalar::Bool => Type::BOOL,
            Scalar::Int { bits, .. } => Type::Int(bits),
            Scalar::F32 => Type::F32,
            Scalar::F64 => Type::F64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    /// The value of an integer or a `bool`.
    pub fn integer(self, bits: u64) -> i128 {
        match self {
            Scalar::Int { signed: true, .. } => self.ty().signed(bits.into()),
            _ => bits.into(),
        }
    }

    /// The value, rounded if it is an integer that no double holds.
    pub fn number(self, bits: u64) -> f64 {
        if self.is_float() { self.ty().float(bits.into()) } else { self.integer(bits) as f64 }
    }
}

/// A leaf that is in use.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    /// As in C: `state.history[2]`.
    pub name: String,
    pub index: usize,
    pub scalar: Scalar,
}

impl Length {
    /// How many of `capacity` items an execution with these cells and words used.
    pub fn resolve(self, capacity: usize, cells: &[u64], words: &[u64]) -> usize {
        let stated = match self {
            Length::Full => return capacity,
            Length::Word(index) => words[index],
            Length::Cell(index) => cells[index],
        };
        stated.min(capacity as u64) as usize
    }
}

impl Shape {
    /// Visits the leaves that an execution with these cells and words used.
    pub fn for_each_leaf(&self, cells: &[u64], words: &[u64], visit: &mut impl FnMut(usize, Scalar)) {
        match self {
            Shape::Leaf(index, scalar) => visit(*index, *scalar),
            Shape::List { items, length } => {
                let used = &items[..length.resolve(items.len(), cells, words)];
                used.iter().for_each(|item| item.for_each_leaf(cells, words, visit));
            }
            Shape::Record(fields) => fields.iter().for_each(|(_, field)| field.for_each_leaf(cells, words, visit)),
            Shape::Nothing => {}
        }
    }

    /// Every leaf, in use or not, named from `name` on.
    pub fn leaves(&self, name: &str) -> Vec<Leaf> {
        match self {
            Shape::Leaf(index, scalar) => vec![Leaf { name: name.to_owned(), index: *index, scalar: *scalar }],
            Shape::List { items, .. } => {
                items.iter().enumerate().flat_map(|(k, item)| item.leaves(&format!("{name}[{k}]"))).collect()
            }
            Shape::Record(fields) => {
                fields.iter().flat_map(|(field, shape)| shape.leaves(&format!("{name}.{field}"))).collect()
            }
            Shape::Nothing => Vec::new(),
        }
    }
}
