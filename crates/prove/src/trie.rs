//! A persistent map from small numbers. Two maps with a common origin are compared in the time of their difference.

use std::rc::Rc;

const BITS: u32 = 3;
const WIDTH: usize = 1 << BITS;

#[derive(Clone)]
pub(crate) struct Trie<T> {
    root: Node<T>,
    levels: u32,
}

#[derive(Clone)]
enum Node<T> {
    Empty,
    Leaf(Rc<T>),
    Inner(Rc<[Node<T>; WIDTH]>),
}

/// What merging makes of two entries.
pub(crate) enum Merged<T> {
    Left,
    Right,
    New(T),
}

impl<T: Clone> Trie<T> {
    /// For keys below `size`. Only maps of one size can be combined.
    pub fn new(size: usize) -> Trie<T> {
        Trie { root: Node::Empty, levels: size.max(2).next_power_of_two().ilog2().div_ceil(BITS) }
    }

    pub fn get(&self, key: usize) -> Option<&T> {
        let (mut node, mut level) = (&self.root, self.levels);
        loop {
            match node {
                Node::Empty => return None,
                Node::Leaf(entry) => return Some(entry),
                Node::Inner(children) => {
                    level -= 1;
                    node = &children[digit(key, level)];
                }
            }
        }
    }

    pub fn set(&mut self, key: usize, entry: T) {
        let mut node = &mut self.root;
        for level in (0..self.levels).rev() {
            if matches!(node, Node::Empty) {
                *node = Node::Inner(Rc::new(std::array::from_fn(|_| Node::Empty)));
            }
            let Node::Inner(children) = node else { unreachable!("leaves are on the last level") };
            node = &mut Rc::make_mut(children)[digit(key, level)];
        }
        *node = Node::Leaf(Rc::new(entry));
    }

    /// Removes the keys from `end` on.
    pub fn truncate(&mut self, end: usize) {
        if end >> (BITS * self.levels) != 0 {
            return;
        }
        let mut node = &mut self.root;
        for level in (0..self.levels).rev() {
            let Node::Inner(children) = node else { return };
            let children = Rc::make_mut(children);
            children[digit(end, level) + 1..].fill(Node::Empty);
            node = &mut children[digit(end, level)];
        }
        *node = Node::Empty;
    }

    /// Keeps the keys that both have. Entries that they share are kept without a call of `merge`.
    pub fn intersect(&self, other: &Trie<T>, mut merge: impl FnMut(&T, &T) -> Merged<T>) -> Trie<T> {
        Trie { root: self.root.intersect(&other.root, &mut merge), levels: self.levels }
    }

    /// Visits in order the entries of `other` that this map does not share, with its own if it has one.
    pub fn for_each_difference(&self, other: &Trie<T>, mut visit: impl FnMut(usize, Option<&T>, &T)) {
        self.root.for_each_difference(&other.root, 0, &mut visit);
    }
}

fn digit(key: usize, level: u32) -> usize {
    (key >> (BITS * level)) % WIDTH
}

impl<T: Clone> Node<T> {
    fn is(&self, other: &Node<T>) -> bool {
        match (self, other) {
            (Node::Empty, Node::Empty) => true,
            (Node::Leaf(a), Node::Leaf(b)) => Rc::ptr_eq(a, b),
            (Node::Inner(a), Node::Inner(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    fn intersect(&self, other: &Node<T>, merge: &mut impl FnMut(&T, &T) -> Merged<T>) -> Node<T> {
        match (self, other) {
            _ if self.is(other) => self.clone(),
            (Node::Leaf(a), Node::Leaf(b)) => match merge(a, b) {
                Merged::Left => self.clone(),
                Merged::Right => other.clone(),
                Merged::New(entry) => Node::Leaf(Rc::new(entry)),
            },
            (Node::Inner(a), Node::Inner(b)) => {
                let children: [Node<T>; WIDTH] = std::array::from_fn(|i| a[i].intersect(&b[i], merge));
                let are = |old: &[Node<T>; WIDTH]| children.iter().zip(old).all(|(new, old)| new.is(old));
                if children.iter().all(|child| matches!(child, Node::Empty)) {
                    Node::Empty
                } else if are(a) {
                    self.clone()
                } else if are(b) {
                    other.clone()
                } else {
                    Node::Inner(Rc::new(children))
                }
            }
            _ => Node::Empty,
        }
    }

    fn for_each_difference(&self, other: &Node<T>, key: usize, visit: &mut impl FnMut(usize, Option<&T>, &T)) {
        match (self, other) {
            (_, Node::Empty) => {}
            _ if self.is(other) => {}
            (Node::Leaf(own), Node::Leaf(entry)) => visit(key, Some(own), entry),
            (_, Node::Leaf(entry)) => visit(key, None, entry),
            (_, Node::Inner(children)) => {
                for (i, child) in children.iter().enumerate() {
                    let own = if let Node::Inner(own) = self { &own[i] } else { &Node::Empty };
                    own.for_each_difference(child, key * WIDTH + i, visit);
                }
            }
        }
    }
}
