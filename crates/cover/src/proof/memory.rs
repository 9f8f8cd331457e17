//! Memory, simply: a load sees a constant table, or the last store to its address, or else something unknown.
//!
//! A pointer is a 64-bit number. Two of them may overlap unless they are known to be in different objects or apart.

use ir::{BinaryOp, Conversion, Global, Program, Type};
use rustc_hash::FxHashMap;
use solve::{ArrayNode, Node, Term, Terms};
use symbolic::term_type;

use super::facts::choose;

/// How many stores and joins a load looks back through.
const DEEPEST: usize = 200;
const LARGEST_TABLE: u64 = 4096;

/// The contents of all memory at one time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State(usize);

#[derive(Default)]
pub struct Memory {
    changes: Vec<Change>,
    places: FxHashMap<Term, Place>,
    /// The addresses of slots and globals.
    objects: FxHashMap<Term, Option<Global>>,
    globals: FxHashMap<Global, Term>,
    loaded: FxHashMap<(State, Place, Type), Term>,
}

#[derive(Clone)]
enum Change {
    Anything,
    Store { before: State, place: Place, size: u64, value: Term },
    Join(Vec<(Term, State)>),
}

/// `base + offset`, plus each index times its scale.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    base: Term,
    indices: Vec<(Term, i64)>,
    offset: i64,
}

impl Memory {
    pub fn unknown(&mut self) -> State {
        self.change(Change::Anything)
    }

    pub fn store(&mut self, before: State, address: Term, size: u64, value: Term) -> State {
        self.change(Change::Store { before, place: self.place(address), size, value })
    }

    pub fn join(&mut self, ways: Vec<(Term, State)>) -> State {
        if ways.iter().all(|way| way.1 == ways[0].1) { ways[0].1 } else { self.change(Change::Join(ways)) }
    }

    fn change(&mut self, change: Change) -> State {
        self.changes.push(change);
        State(self.changes.len() - 1)
    }

    /// The address of a global, or of a new slot.
    pub fn object(&mut self, terms: &mut Terms, global: Option<Global>) -> Term {
        let mut new = || terms.unknown(Type::I64);
        let address = match global {
            Some(global) => *self.globals.entry(global).or_insert_with(new),
            None => new(),
        };
        self.objects.insert(address, global);
        address
    }

    pub fn offset(&mut self, terms: &mut Terms, base: Term, index: Term, scale: i64) -> Term {
        let mut place = self.place(base);
        match *terms.node(index) {
            Node::Const(bits) => place.offset = place.offset.wrapping_add((bits as i64).wrapping_mul(scale)),
            _ => place.indices.push((index, scale)),
        }
        let distance = scaled(terms, index, scale);
        let address = terms.term(Node::Binary(BinaryOp::Add, base, distance), Type::I64);
        if place.indices.len() <= 8 {
            self.places.insert(address, place);
        }
        address
    }

    fn place(&self, address: Term) -> Place {
        self.places.get(&address).cloned().unwrap_or(Place { base: address, indices: Vec::new(), offset: 0 })
    }

    pub fn load(&mut self, terms: &mut Terms, program: &Program, state: State, address: Term, ty: Type) -> Term {
        let place = self.place(address);
        let size = program.target.size_of(ty);
        self.table_entry(terms, program, &place, ty)
            .unwrap_or_else(|| self.look_back(terms, state, (&place, ty, size), 0))
    }

    fn look_back(&mut self, terms: &mut Terms, state: State, load: (&Place, Type, u64), depth: usize) -> Term {
        let (place, ty, size) = load;
        let key = (state, place.clone(), ty);
        if let Some(&value) = self.loaded.get(&key) {
            return value;
        }
        let value = match self.changes[state.0].clone() {
            _ if depth > DEEPEST => None,
            Change::Anything => None,
            Change::Join(ways) => {
                let look = |(condition, way)| (condition, self.look_back(terms, way, load, depth + 1));
                let choices: Vec<_> = ways.into_iter().map(look).collect();
                choose(terms, choices.into_iter())
            }
            Change::Store { before, place: written, size: written_size, value } => {
                let is_related = (written.base, &written.indices) == (place.base, &place.indices);
                let start = i128::from(place.offset.wrapping_sub(written.offset));
                let is_apart = if is_related {
                    start >= written_size.into() || start + i128::from(size) <= 0
                } else {
                    written.base != place.base && [&written, place].iter().all(|it| self.objects.contains_key(&it.base))
                };
                if is_apart {
                    Some(self.look_back(terms, before, load, depth + 1))
                } else if is_related && start >= 0 && start + i128::from(size) <= written_size.into() {
                    part(terms, value, start as u32 * 8, ty)
                } else {
                    None
                }
            }
        };
        let value = value.unwrap_or_else(|| terms.unknown(term_type(ty)));
        self.loaded.insert(key, value);
        value
    }

    /// A load outside the table is a fault, so what it gives does not matter.
    fn table_entry(&self, terms: &mut Terms, program: &Program, place: &Place, ty: Type) -> Option<Term> {
        let global = &program.globals[(*self.objects.get(&place.base)?)?];
        let size = program.target.size_of(ty) as i64;
        let is_aligned = place.offset % size == 0 && place.indices.iter().all(|(_, scale)| scale % size == 0);
        let count = global.size / size as u64;
        if !global.constant || !global.pointers.is_empty() || !is_aligned || ty == Type::Ptr || count > LARGEST_TABLE {
            return None;
        }
        let byte = |at: u64| u128::from(global.bytes.get(at as usize).copied().unwrap_or(0));
        let entry = |k: u64| (k * size as u64..(k + 1) * size as u64).rfold(0, |bits, at| bits << 8 | byte(at));
        let table = terms.array(ArrayNode::Table((0..count).map(|k| entry(k) & ty.mask()).collect()), ty);
        let mut parts: Vec<Term> =
            place.indices.iter().map(|&(index, scale)| scaled(terms, index, scale / size)).collect();
        if place.offset != 0 || parts.is_empty() {
            parts.push(terms.constant(Type::I64, (place.offset / size) as u128));
        }
        let index = parts.into_iter().reduce(|a, b| terms.term(Node::Binary(BinaryOp::Add, a, b), Type::I64))?;
        Some(terms.term(Node::Read(table, index), ty))
    }
}

fn scaled(terms: &mut Terms, index: Term, scale: i64) -> Term {
    let factor = terms.constant(Type::I64, scale as u128);
    if scale == 1 { index } else { terms.term(Node::Binary(BinaryOp::Mul, index, factor), Type::I64) }
}

/// The value of type `ty` that starts at bit `first` of `whole`.
fn part(terms: &mut Terms, whole: Term, first: u32, ty: Type) -> Option<Term> {
    let (from, to) = (terms.type_of(whole), term_type(ty));
    if from == to && first == 0 {
        return Some(whole);
    }
    if first + to.bits() > from.bits() {
        return None;
    }
    let convert = |terms: &mut Terms, conversion, value, ty| {
        if terms.type_of(value) == ty { value } else { terms.term(Node::Convert(conversion, value), ty) }
    };
    let [wide, narrow] = [from, to].map(|ty| Type::Int(ty.bits() as u8));
    let mut bits = convert(terms, Conversion::Bitcast, whole, wide);
    if first > 0 {
        let shift = terms.constant(wide, first.into());
        bits = terms.term(Node::Binary(BinaryOp::LShr, bits, shift), wide);
    }
    let bits = convert(terms, Conversion::Truncate, bits, narrow);
    Some(convert(terms, Conversion::Bitcast, bits, to))
}
