//! A set of numbers for each value that is defined at some point.

use domains::{Lattice, Thresholds};
use ir::{Edge, Type, Value};

use crate::Set;
use crate::graph::{Graph, Key};
use crate::trie::{Merged, Trie};

/// Think of an execution as a stack of values: a definition pushes, and entering a block pops those from the block's
/// first key on. Each value on the stack then still equals its definition, in terms of the values below it. This holds
/// the keys that are on the stack in all the executions that it stands for. It is never empty of executions.
///
/// A bag is held as the set of its contents.
#[derive(Clone)]
pub(crate) struct Ranges {
    entries: Trie<Entry>,
    /// No key from here on is present.
    end: Key,
}

#[derive(Clone)]
struct Entry {
    set: Set,
    /// An earlier value that this parameter equals.
    original: Option<Key>,
}

impl Ranges {
    pub fn new(graph: &Graph) -> Ranges {
        Ranges { entries: Trie::new(graph.nodes.len()), end: 0 }
    }

    pub fn get(&self, graph: &Graph, key: Key) -> Set {
        match (graph.constant(key), graph.nodes[key].ty) {
            (Some(bits), ty) => Set::constant(ty, bits),
            (None, ty) => self.stored(key).copied().unwrap_or_else(|| Set::top(ty)),
        }
    }

    pub fn of(&self, graph: &Graph, value: Value) -> Set {
        graph.find(value).map_or_else(|| Set::top(graph.function.values[value]), |key| self.get(graph, key))
    }

    pub fn truth(&self, graph: &Graph, key: Key) -> Option<bool> {
        graph.constant(key).or_else(|| self.stored(key)?.as_constant()).map(|bits| bits != 0)
    }

    pub fn stored(&self, key: Key) -> Option<&Set> {
        self.entries.get(key).map(|entry| &entry.set)
    }

    pub fn original(&self, key: Key) -> Option<Key> {
        self.entries.get(key)?.original
    }

    pub fn end(&self) -> Key {
        self.end
    }

    pub fn inputs(&self, graph: &Graph) -> Vec<Set> {
        (0..graph.inputs.len()).map(|key| self.get(graph, key)).collect()
    }

    /// Gives a key a set that owes nothing to its last one.
    pub fn define(&mut self, key: Key, set: Set) {
        self.entries.set(key, Entry { set, original: None });
        self.end = self.end.max(key + 1);
    }

    /// Replaces the set of a key that is present by a part of it.
    pub fn shrink(&mut self, key: Key, set: Set) {
        self.entries.set(key, Entry { set, original: self.original(key) });
    }

    /// Enters the edge's block.
    pub fn pass(&mut self, graph: &Graph, edge: &Edge) {
        let start = graph.keys_of(graph.order.places[edge.block]).start;
        let entry = |&argument: &Value| {
            let key = graph.key(argument);
            let is_kept = |&key: &Key| key < start && graph.constant(key).is_none();
            Entry {
                set: self.get(graph, key),
                original: Some(key).filter(is_kept).or(self.original(key).filter(is_kept)),
            }
        };
        let entries: Vec<Entry> = edge.arguments.iter().map(entry).collect();
        graph.meter.charge(2 + 2 * entries.len() as u64);
        self.truncate(start);
        self.end = start + entries.len();
        (start..).zip(entries).for_each(|(key, entry)| self.entries.set(key, entry));
    }

    pub fn truncate(&mut self, end: Key) {
        if end < self.end {
            self.entries.truncate(end);
            self.end = end;
        }
    }

    pub fn join(&self, graph: &Graph, other: &Ranges) -> Ranges {
        self.merge(graph, other, join)
    }

    pub fn widen(&self, graph: &Graph, newer: &Ranges, thresholds: &Thresholds) -> Ranges {
        self.merge(graph, newer, |old, new| widen(old, new, thresholds))
    }

    fn merge(&self, graph: &Graph, other: &Ranges, merge: impl Fn(&Set, &Set) -> Set) -> Ranges {
        let entries = self.entries.intersect(&other.entries, |left, right| {
            graph.meter.charge(2);
            let original = left.original.filter(|_| left.original == right.original);
            let set = merge(&left.set, &right.set);
            match (set == left.set && original == left.original, set == right.set && original == right.original) {
                (true, _) => Merged::Left,
                (_, true) => Merged::Right,
                _ => Merged::New(Entry { set, original }),
            }
        });
        Ranges { entries, end: self.end.min(other.end) }
    }

    pub fn leq(&self, graph: &Graph, other: &Ranges) -> bool {
        let mut holds = true;
        self.entries.for_each_difference(&other.entries, |_, own, theirs| {
            graph.meter.charge(1);
            holds = holds
                && own.is_some_and(|own| {
                    leq(&own.set, &theirs.set) && (theirs.original.is_none() || theirs.original == own.original)
                });
        });
        holds
    }

    /// The numbers below `end` that both hold, and of which `other` knows more.
    pub fn news(&self, graph: &Graph, other: &Ranges, end: Key) -> Vec<(Key, Set)> {
        let mut news = Vec::new();
        self.entries.for_each_difference(&other.entries, |key, own, theirs| {
            graph.meter.charge(1);
            if key < end && graph.nodes[key].ty != Type::Ptr && own.is_some_and(|own| !own.set.leq(&theirs.set)) {
                news.push((key, theirs.set));
            }
        });
        news
    }
}

// The lattice of sets, extended to bags: an empty one has no type, and one of unknown contents is the top of `Ptr`.

pub(crate) fn join(a: &Set, b: &Set) -> Set {
    match () {
        () if a.ty() == b.ty() => a.join(b),
        () if a.is_bottom() => *b,
        () if b.is_bottom() => *a,
        () => Set::top(Type::Ptr),
    }
}

pub(crate) fn widen(old: &Set, new: &Set, thresholds: &Thresholds) -> Set {
    if old.ty() == new.ty() { old.widen(new, thresholds) } else { join(old, new) }
}

pub(crate) fn leq(a: &Set, b: &Set) -> bool {
    if a.ty() == b.ty() { a.leq(b) } else { a.is_bottom() || (b.ty() == Type::Ptr && b.is_top()) }
}
