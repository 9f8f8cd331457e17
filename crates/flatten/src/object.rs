//! The objects that pointers lead to, one for each place where they are made.

use ir::{Address, EntityRef, Func, Global, Program, Slot, Type, Value};
use rustc_hash::FxHashMap;

use crate::place::{Overlap, Place};

/// An index among the objects, and the number that stands for the object in the flat program.
pub type ObjectId = usize;

/// Exactly the null pointer.
pub const NULL: ObjectId = 0;
/// An address at which there is nothing.
pub const STRAY: ObjectId = 1;
/// An address at which there may be nothing, an exposed object, or memory that the program does not hold.
pub const WILD: ObjectId = 2;

/// Below this, a number is no address of any memory.
const STRAY_END: u128 = 0x1_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// One of the three above.
    Nowhere,
    Function(Func),
    Global(Global),
    Slot(Func, Slot),
    /// Made by the `AllocateLocal` with this result.
    Local(Func, Value),
    /// Made by the allocation with this result.
    Heap(Func, Value),
}

pub struct Object {
    pub origin: Origin,
    /// It may be made again while pointers to an earlier instance are left.
    pub repeats: bool,
    /// It starts with whatever the outside left there.
    pub is_input: bool,
    pub is_written: bool,
    /// Bytes of no known type may be written to it.
    pub is_scribbled: bool,
    pub is_copied_to: bool,
    pub is_freed: bool,
    /// A wild pointer may lead to it.
    pub is_exposed: bool,
    pub uses: Vec<Use>,
    known: FxHashMap<(Place, Type), usize>,
}

/// A way in which an object is loaded or stored.
pub struct Use {
    pub place: Place,
    pub ty: Type,
    pub is_loaded: bool,
    pub is_stored: bool,
    /// For pointers: those that start there or are put there.
    pub held: Shape,
}

/// What is known of a pointer without running.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    /// In increasing order.
    pub targets: Vec<ObjectId>,
    /// Its offset, unless it leads to no object.
    pub place: Option<Place>,
}

impl Shape {
    pub fn of(target: ObjectId, offset: i128) -> Shape {
        Shape { targets: vec![target], place: (target > WILD).then(|| Place::at(offset)) }
    }

    pub fn has(&self, target: ObjectId) -> bool {
        self.targets.binary_search(&target).is_ok()
    }

    /// Those that are objects.
    pub fn objects(&self) -> &[ObjectId] {
        &self.targets[self.targets.partition_point(|&target| target <= WILD)..]
    }

    /// Says whether it grew.
    pub fn join(&mut self, other: &Shape) -> bool {
        let before = (self.targets.len(), self.place);
        for &target in &other.targets {
            if let Err(position) = self.targets.binary_search(&target) {
                self.targets.insert(position, target);
            }
        }
        self.place = self.place.zip(other.place).map(|(a, b)| a.join(b)).or(self.place).or(other.place);
        before != (self.targets.len(), self.place)
    }

    /// After a step by one of the offsets.
    pub fn moved(&self, step: Place) -> Shape {
        let mut targets = self.targets.clone();
        if self.has(NULL) {
            targets[0] = STRAY;
            targets.dedup();
        }
        Shape { targets, place: self.place.map(|place| place.plus(step)) }
    }
}

impl Object {
    pub fn new(origin: Origin) -> Object {
        Object {
            origin,
            repeats: false,
            is_input: false,
            is_written: false,
            is_scribbled: false,
            is_copied_to: false,
            is_freed: false,
            is_exposed: false,
            uses: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    pub fn find_use(&self, place: Place, ty: Type) -> Option<usize> {
        self.known.get(&(place, ty)).copied()
    }

    pub fn add_use(&mut self, place: Place, ty: Type, held: Shape) -> usize {
        self.known.insert((place, ty), self.uses.len());
        self.uses.push(Use { place, ty, is_loaded: false, is_stored: false, held });
        self.uses.len() - 1
    }

    pub fn is_writable(&self, program: &Program) -> bool {
        match self.origin {
            Origin::Nowhere | Origin::Function(_) => false,
            Origin::Global(global) => !program.globals[global].constant,
            Origin::Slot(..) | Origin::Local(..) | Origin::Heap(..) => true,
        }
    }

    /// The pointers that may be read at a place which lies within a use.
    pub fn pointers_at(&self, program: &Program, place: Place) -> Shape {
        let mut shape = Shape::default();
        let size = size_of(program, Type::Ptr);
        let mut is_wild = self.is_input || self.is_scribbled;
        for other in &self.uses {
            match other.place.overlap(size_of(program, other.ty), place, size) {
                Overlap::Never => {}
                Overlap::Exactly if other.ty == Type::Ptr => drop(shape.join(&other.held)),
                Overlap::Exactly | Overlap::Partly => {
                    shape.join(&other.held);
                    is_wild |= other.is_stored;
                }
            }
        }
        if is_wild {
            shape.join(&Shape::of(WILD, 0));
        }
        if self.is_writable(program) {
            shape.join(&Shape::of(NULL, 0));
        }
        let starts_unset =
            !self.is_input && matches!(self.origin, Origin::Slot(..) | Origin::Local(..) | Origin::Heap(..));
        if starts_unset {
            shape.join(&Shape::of(STRAY, 0));
        }
        shape
    }
}

pub fn size_of(program: &Program, ty: Type) -> i128 {
    program.target.size_of(ty).into()
}

/// The type as memory holds it, in whole bytes.
pub fn stored_type(ty: Type) -> Type {
    if let Type::Int(bits) = ty { Type::Int(bits.next_multiple_of(8)) } else { ty }
}

pub fn target_of_number(address: u128) -> ObjectId {
    match address {
        0 => NULL,
        1..STRAY_END => STRAY,
        _ => WILD,
    }
}

pub fn global_id(global: Global) -> ObjectId {
    WILD + 1 + global.index()
}

pub fn function_id(program: &Program, function: Func) -> ObjectId {
    WILD + 1 + program.globals.len() + function.index()
}

/// What some bytes of a global hold at the start.
#[derive(Clone, Copy)]
pub enum Initial {
    Bits(u128),
    Pointer(ObjectId, i128),
    /// A part of a pointer, or more than one.
    Unknown,
}

/// Reads a global's initial contents.
pub struct Image<'a> {
    program: &'a Program,
    bytes: &'a [u8],
    pointers: Vec<(u64, Address)>,
    pub size: i128,
    /// From here on, all is zero.
    pub end: i128,
}

impl<'a> Image<'a> {
    pub fn new(program: &'a Program, global: Global) -> Image<'a> {
        let data = &program.globals[global];
        let mut pointers = data.pointers.clone();
        pointers.sort_by_key(|&(at, _)| at);
        let last_pointer = pointers.last().map_or(0, |&(at, _)| i128::from(at) + size_of(program, Type::Ptr));
        let last_byte = data.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |at| at as i128 + 1);
        Image { program, bytes: &data.bytes, pointers, size: data.size.into(), end: last_pointer.max(last_byte) }
    }

    pub fn read(&self, start: i128, size: i128) -> Initial {
        let width = size_of(self.program, Type::Ptr);
        let next = self.pointers.partition_point(|&(at, _)| i128::from(at) + width <= start);
        match self.pointers.get(next).map(|&(at, address)| (i128::from(at), address)) {
            Some((at, Address::Global(global, offset))) if (at, width) == (start, size) => {
                Initial::Pointer(global_id(global), offset.into())
            }
            Some((at, Address::Function(function))) if (at, width) == (start, size) => {
                Initial::Pointer(function_id(self.program, function), 0)
            }
            Some((at, _)) if at < start + size => Initial::Unknown,
            _ => {
                let byte = |at: i128| usize::try_from(at).ok().and_then(|at| self.bytes.get(at)).copied().unwrap_or(0);
                Initial::Bits((start..start + size).rfold(0, |bits, at| bits << 8 | u128::from(byte(at))))
            }
        }
    }

    pub fn pointers_at(&self, place: Place) -> Shape {
        let size = size_of(self.program, Type::Ptr);
        let mut shape = Shape::default();
        if place.indices(self.end, self.size - size).is_some() {
            shape.join(&Shape::of(NULL, 0));
        }
        for start in place.few(0, (self.end - 1).min(self.size - size), i128::MAX).unwrap_or_default() {
            shape.join(&match self.read(start, size) {
                Initial::Bits(bits) => Shape::of(target_of_number(bits), 0),
                Initial::Pointer(target, offset) => Shape::of(target, offset),
                Initial::Unknown => Shape::of(WILD, 0),
            });
        }
        shape
    }
}
