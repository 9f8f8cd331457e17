//! What an object is made of. Its numbers take consecutive cells or words, in the order of the tree.

use ir::{Loc, Type};
use subject::Scalar;

#[derive(Clone, Debug)]
pub enum Node {
    Number(Number),
    Record(Vec<Member>),
    Array(Items),
    Pointer(Items, Target),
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
    pub variants: Vec<i128>,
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
}

#[derive(Clone, Debug)]
pub struct Target {
    /// Where the object is allocated, which tells it from every other.
    pub allocation: Loc,
    pub writable: bool,
    /// The first of its cells, or of those of its first instance.
    pub first_cell: usize,
}

impl Items {
    /// Whether there is exactly one, so that no loop is needed.
    pub fn is_single(&self) -> bool {
        self.count == Count::Full && self.capacity == 1
    }
}

impl Node {
    /// How many cells or words it takes.
    pub fn width(&self) -> usize {
        match self {
            Node::Number(_) => 1,
            Node::Record(members) => members.iter().map(|member| member.node.width()).sum(),
            Node::Array(items) | Node::Pointer(items, _) => {
                usize::from(items.count == Count::Terminated) + items.capacity * items.item.width()
            }
            Node::Nothing => 0,
        }
    }

    /// The part that the function's writes can reach the caller through, if there is one.
    pub fn written_part(&self, writable: bool, repeated: bool) -> Option<Node> {
        let part = |items: &Items, writable: bool, count: Count| {
            let item = Box::new(items.item.written_part(writable, repeated || !items.is_single())?);
            Some(Items { item, count, ..*items })
        };
        let node = match self {
            Node::Number(_) if writable => self.clone(),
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
            Node::Number(_) | Node::Nothing => return None,
        };
        (node.width() > 0).then_some(node)
    }
}
