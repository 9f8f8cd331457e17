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
    /// A Rust tuple, or a struct whose fields have no names. With no fields, it is `null` in JSON.
    Tuple(Vec<Shape>),
    /// A Rust enum with fields. The cell or word `tag` holds the index of the variant. One with no fields is `Nothing`.
    Choice { tag: usize, variants: Vec<(String, Shape)> },
    /// A Rust enum without fields, and the bits of each of its values.
    Symbol { index: usize, names: Vec<(String, u64)> },
    /// A Rust `char`.
    Char(usize),
    /// A Rust string, by the indices of its bytes.
    Text { bytes: Vec<usize>, length: Length },
    /// A 128-bit integer: `low + (high << 64)`. Both halves have its signedness, so a small value has no high half.
    Wide { low: usize, high: usize, signed: bool },
    /// Something that is not searched or shown, such as a null pointer.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// Every item.
    Full,
    /// The entry computes it from other inputs, and writes it to this word before anything can fail.
    Word(usize),
    /// It is an input of its own, in this cell: the length of a string or a slice.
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

/// A number in an input or an output.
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
    /// Visits the numbers of an input that an execution with these cells and words used. Lengths, variants,
    /// characters and the halves of a wide integer are no numbers: a step in one is no small change.
    pub fn for_each_leaf(&self, cells: &[u64], words: &[u64], visit: &mut impl FnMut(usize, Scalar)) {
        self.for_each_number(cells, cells, words, visit);
    }

    /// As `for_each_leaf`, for a result or an effect.
    pub fn for_each_output(&self, cells: &[u64], words: &[u64], visit: &mut impl FnMut(usize, Scalar)) {
        self.for_each_number(words, cells, words, visit);
    }

    fn for_each_number(&self, row: &[u64], cells: &[u64], words: &[u64], visit: &mut impl FnMut(usize, Scalar)) {
        self.walk(row, cells, words, &mut |shape| {
            if let Shape::Leaf(index, scalar) = *shape {
                visit(index, scalar);
            }
        });
    }

    /// Visits every cell of an input that an execution with these cells and words used.
    pub fn for_each_cell(&self, cells: &[u64], words: &[u64], visit: &mut impl FnMut(usize)) {
        self.walk(cells, cells, words, &mut |shape| {
            if let Shape::List { length: Length::Cell(cell), .. } | Shape::Text { length: Length::Cell(cell), .. } =
                *shape
            {
                visit(cell);
            }
            match *shape {
                Shape::Leaf(cell, _)
                | Shape::Char(cell)
                | Shape::Symbol { index: cell, .. }
                | Shape::Choice { tag: cell, .. } => visit(cell),
                Shape::Wide { low, high, .. } => [low, high].into_iter().for_each(&mut *visit),
                Shape::Text { ref bytes, length } => {
                    bytes[..length.resolve(bytes.len(), cells, words)].iter().copied().for_each(&mut *visit);
                }
                Shape::List { .. } | Shape::Record(_) | Shape::Tuple(_) | Shape::Nothing => {}
            }
        });
    }

    /// Visits this shape, then its parts that are in use. `row` is whichever of `cells` and `words` it indexes.
    fn walk(&self, row: &[u64], cells: &[u64], words: &[u64], visit: &mut impl FnMut(&Shape)) {
        visit(self);
        let (skipped, used) = match self {
            Shape::Leaf(..) => return,
            Shape::List { items, length } => (0, length.resolve(items.len(), cells, words)),
            Shape::Choice { tag, .. } => (row[*tag] as usize, 1),
            _ => (0, usize::MAX),
        };
        self.parts().skip(skipped).take(used).for_each(|part| part.walk(row, cells, words, visit));
    }

    /// Its items, fields or variants, in use or not.
    pub fn parts(&self) -> impl Iterator<Item = &Shape> {
        let (items, named): (&[Shape], &[(String, Shape)]) = match self {
            Shape::List { items, .. } | Shape::Tuple(items) => (items, &[]),
            Shape::Record(named) | Shape::Choice { variants: named, .. } => (&[], named),
            _ => (&[], &[]),
        };
        items.iter().chain(named.iter().map(|(_, shape)| shape))
    }

    /// Every number, in use or not, named from `name` on.
    pub fn leaves(&self, name: &str) -> Vec<Leaf> {
        match self {
            Shape::Leaf(index, scalar) => vec![Leaf { name: name.to_owned(), index: *index, scalar: *scalar }],
            Shape::List { items, .. } => {
                items.iter().enumerate().flat_map(|(k, item)| item.leaves(&format!("{name}[{k}]"))).collect()
            }
            Shape::Tuple(items) => {
                items.iter().enumerate().flat_map(|(k, item)| item.leaves(&format!("{name}.{k}"))).collect()
            }
            Shape::Record(fields) | Shape::Choice { variants: fields, .. } => {
                fields.iter().flat_map(|(field, shape)| shape.leaves(&format!("{name}.{field}"))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The same shape elsewhere. `leaf` gives the new index of each part, and `length` moves each length.
    pub fn moved(&self, leaf: &impl Fn(usize) -> usize, length: &impl Fn(Length) -> Length) -> Shape {
        let all = |items: &[Shape]| items.iter().map(|item| item.moved(leaf, length)).collect();
        let named = |fields: &[(String, Shape)]| {
            fields.iter().map(|(name, shape)| (name.clone(), shape.moved(leaf, length))).collect()
        };
        match self {
            Shape::Leaf(index, scalar) => Shape::Leaf(leaf(*index), *scalar),
            Shape::List { items, length: own } => Shape::List { items: all(items), length: length(*own) },
            Shape::Record(fields) => Shape::Record(named(fields)),
            Shape::Tuple(items) => Shape::Tuple(all(items)),
            Shape::Choice { tag, variants } => Shape::Choice { tag: leaf(*tag), variants: named(variants) },
            Shape::Symbol { index, names } => Shape::Symbol { index: leaf(*index), names: names.clone() },
            Shape::Char(index) => Shape::Char(leaf(*index)),
            Shape::Text { bytes, length: own } => {
                Shape::Text { bytes: bytes.iter().copied().map(leaf).collect(), length: length(*own) }
            }
            Shape::Wide { low, high, signed } => Shape::Wide { low: leaf(*low), high: leaf(*high), signed: *signed },
            Shape::Nothing => Shape::Nothing,
        }
    }
}

/// The halves of a [`Shape::Wide`] with these bits.
pub fn split_wide(bits: u128, signed: bool) -> (u64, u64) {
    let low = bits as u64;
    (low, (bits.wrapping_sub(join_wide(low, 0, signed)) >> 64) as u64)
}

pub(crate) fn join_wide(low: u64, high: u64, signed: bool) -> u128 {
    let low = if signed { low as i64 as u128 } else { low.into() };
    low.wrapping_add(u128::from(high) << 64)
}
