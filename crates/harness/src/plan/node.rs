//! What an object is made of. Its numbers take consecutive cells or words, in the order of the tree.

use contract::IntRange;
use ir::{Loc, Type};
use subject::Scalar;

#[derive(Clone, Debug)]
pub enum Node {
    Number(Number),
    /// A 128-bit integer, as two numbers.
    Wide {
        signed: bool,
    },
    Record(Vec<Member>),
    Array(Items),
    Pointer(Items, Target),
    /// A Rust reference or `Box`, to one item.
    Reference(Items, Holder),
    /// A Rust slice, vector or string: its length, then its items.
    Sequence(Items, Holder, Box<ir::Sequence>),
    /// A Rust enum: the index of its variant, then the fields of each.
    Choice(Box<Variants>),
    /// Rust's `()`, or anything else of no size.
    Unit,
    /// Left as it is: zero, or a global's initial contents.
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Number {
    pub scalar: Scalar,
    /// The type that it is loaded and stored with.
    pub storage: Type,
    /// For a bit-field, how far into its first byte it starts.
    pub shift: Option<u8>,
    /// An enum's values.
    pub variants: Vec<(String, i128)>,
    pub kind: NumberKind,
    /// Values that no object of its type may hold.
    pub invalid: Vec<IntRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Plain,
    Char,
    /// A Rust enum, which holds nothing but its values.
    Symbol,
}

/// How a Rust value holds the items that it points to.
#[derive(Clone, Copy, Debug)]
pub struct Holder {
    /// Whether it frees them.
    pub owns: bool,
    /// Whether they can be written through it, if it does not own them.
    pub writable: bool,
}

#[derive(Clone, Debug)]
pub struct Variants {
    pub layout: ir::Choice,
    /// A record for each variant, or `Nothing` for one that is never built or shown.
    pub fields: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub node: Node,
}

#[derive(Clone, Debug)]
pub struct Items {
    pub item: Box<Node>,
    /// Of one item, in bytes.
    pub size: u64,
    pub capacity: usize,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Full,
    /// The plan's length with this index, which is also the index of its word.
    Computed(usize),
    /// A string, whose length is the cell before its characters.
    Terminated,
    /// A string as an output. Its length on entry is in this cell.
    AsGiven(usize),
    /// A Rust sequence, which holds its own length.
    Stored,
}

#[derive(Clone, Debug)]
pub struct Target {
    /// Where the object is allocated, which tells it from every other.
    pub allocation: Loc,
    pub writable: bool,
    /// The first of its cells, or of those of its first instance.
    pub first_cell: usize,
    /// Whether an object of the same type leads to it, as in a list.
    pub is_link: bool,
}

impl Items {
    /// Whether there is exactly one, so that no loop is needed.
    pub fn is_single(&self) -> bool {
        self.count == Count::Full && self.capacity == 1
    }
}

/// How many more items than it was given a vector is read back with.
const GROWTH: usize = 32;

impl Node {
    /// How many cells or words it takes.
    pub fn width(&self) -> usize {
        match self {
            Node::Number(_) => 1,
            Node::Wide { .. } => 2,
            Node::Record(members) => members.iter().map(|member| member.node.width()).sum(),
            Node::Array(items) | Node::Pointer(items, _) | Node::Reference(items, _) | Node::Sequence(items, ..) => {
                usize::from(matches!(items.count, Count::Terminated | Count::Stored))
                    + items.capacity * items.item.width()
            }
            Node::Choice(variants) => 1 + variants.fields.iter().map(Node::width).sum::<usize>(),
            Node::Unit | Node::Nothing => 0,
        }
    }

    /// Whether a function that is given it by value may free a part of it.
    pub fn is_consumed(&self) -> bool {
        match self {
            Node::Reference(_, holder) | Node::Sequence(_, holder, _) => holder.owns,
            Node::Record(members) => members.iter().any(|member| member.node.is_consumed()),
            Node::Array(items) => items.item.is_consumed(),
            Node::Choice(variants) => variants.fields.iter().any(Node::is_consumed),
            _ => false,
        }
    }

    /// Whether it is made of plain numbers alone, for which zero is as good as any value.
    pub fn is_flat(&self) -> bool {
        match self {
            Node::Number(number) => number.kind == NumberKind::Plain && number.invalid.is_empty(),
            Node::Record(members) => members.iter().all(|member| member.node.is_flat()),
            Node::Array(items) => items.item.is_flat(),
            _ => false,
        }
    }

    /// The part that the function's writes can reach the caller through, if there is one.
    pub fn written_part(&self, writable: bool, repeated: bool) -> Option<Node> {
        let part = |items: &Items, writable: bool, count: Count| {
            let item = Box::new(items.item.written_part(writable, repeated || !items.is_single())?);
            Some(Items { item, count, ..*items })
        };
        let node = match self {
            Node::Number(_) | Node::Wide { .. } | Node::Unit => return writable.then(|| self.clone()),
            Node::Record(members) => {
                let member = |m: &Member| Some(Member { node: m.node.written_part(writable, repeated)?, ..m.clone() });
                Node::Record(members.iter().filter_map(member).collect())
            }
            Node::Array(items) => Node::Array(part(items, writable, items.count)?),
            Node::Pointer(items, target) => {
                let count = match items.count {
                    Count::Terminated if repeated => return None,
                    Count::Terminated => Count::AsGiven(target.first_cell),
                    count => count,
                };
                Node::Pointer(part(items, target.writable, count)?, target.clone())
            }
            Node::Reference(items, holder) => {
                Node::Reference(part(items, writable || holder.writable, items.count)?, *holder)
            }
            Node::Sequence(items, ..) if matches!(*items.item, Node::Nothing) => return writable.then(|| self.clone()),
            Node::Sequence(items, holder, layout) => {
                let mut items = part(items, writable || holder.writable, items.count)?;
                items.capacity += if holder.owns { GROWTH.max(items.capacity) } else { 0 };
                Node::Sequence(items, *holder, layout.clone())
            }
            Node::Choice(variants) => {
                let part = |fields: &Node| fields.written_part(writable, repeated).unwrap_or_else(|| fields.emptied());
                let fields: Vec<Node> = variants.fields.iter().map(part).collect();
                if !writable && fields.iter().all(|fields| fields.width() == 0) {
                    return None;
                }
                Node::Choice(Box::new(Variants { fields, layout: variants.layout.clone() }))
            }
            Node::Nothing => return None,
        };
        (node.width() > 0).then_some(node)
    }

    fn emptied(&self) -> Node {
        if self.width() == 0 { self.clone() } else { Node::Nothing }
    }
}
