//! How an object's contents are held in cells: exactly where offsets are few, and else in summaries, as in Blanchet
//! and others, "A static analyzer for large safety-critical software" (2003).

use ir::{Program, Type};

use crate::cells::{Cell, Cells, Kind};
use crate::object::{Object, Origin, Shape, size_of};
use crate::place::Place;
use crate::points_to::Size;

/// An index with no more values than this chooses among exact pieces.
pub const FEW: i128 = 16;
/// Each access with a variable index considers every piece and every field.
const MOST_PIECES_BESIDE_FIELDS: usize = 64;
const MOST_FIELDS: usize = 32;

#[derive(Default)]
pub struct Layout {
    /// In order, and disjoint. They take precedence over the fields.
    pub pieces: Vec<Piece>,
    pub fields: Vec<Field>,
    /// Elements at guessed indices, which are kept beside the pieces and the fields.
    pub followed: Vec<Piece>,
    /// How many units the latest instance has, unless its size is constant.
    pub count: Option<Cell>,
    /// Whether the latest instance is live, if it can end.
    pub is_live: Option<Cell>,
    /// What tells the latest instance from earlier ones, if there can be any.
    pub serial: Option<Cell>,
    /// How many locals its function had made before it.
    pub rank: Option<Cell>,
    /// What it adds to its pointers' addresses.
    pub address: Option<Cell>,
}

/// One scalar at one offset.
pub struct Piece {
    pub start: i128,
    /// For a followed element: which prophecy gives its index, and the stride.
    pub follows: Option<(usize, i128)>,
    pub size: i128,
    pub ty: Type,
    pub shape: Shape,
    /// One for a number, and three for a pointer.
    pub cells: Vec<Cell>,
    /// The number that the outside left there, of which facts speak.
    pub original: Option<Cell>,
}

/// The same scalar of every element of an array.
pub struct Field {
    pub place: Place,
    pub size: i128,
    pub ty: Type,
    pub shape: Shape,
    /// What has been stored, part by part.
    pub bags: Vec<Cell>,
    /// The elements before this one are pieces.
    pub first: i128,
    /// Each element from `first` on and before this one has been stored to.
    pub filled: Cell,
    /// Whether the other elements may hold something other than what they started with.
    pub is_spoiled: Cell,
    /// Changes with each store.
    pub version: Cell,
}

impl Layout {
    pub fn of(program: &Program, object: &Object, size: Option<Size>, cells: &mut Cells) -> Layout {
        let owner = if let (Origin::Slot(function, _), false) = (object.origin, object.repeats) {
            Some(function)
        } else {
            None
        };
        let mut cell = |ty, kind| cells.add(ty, kind, owner);
        let is_local = matches!(object.origin, Origin::Local(..));
        let is_freed = object.is_freed && matches!(object.origin, Origin::Heap(..));
        let mut layout = Layout {
            count: matches!(size, Some(Size::MultipleOf(_))).then(|| cell(Type::I64, Kind::Plain)),
            is_live: (is_local || is_freed).then(|| cell(Type::BOOL, Kind::Plain)),
            serial: object.repeats.then(|| cell(Type::I64, Kind::Plain)),
            rank: is_local.then(|| cell(Type::I64, Kind::Plain)),
            address: (!object.repeats).then(|| cell(Type::I64, Kind::Arbitrary)),
            ..Layout::default()
        };
        if is_table(object) {
            return layout;
        }
        let (mut ranges, mut summarised) = (Vec::new(), Vec::new());
        for it in &object.uses {
            let width = size_of(program, it.ty);
            let last = if let Some(Size::Constant(bytes)) = size { bytes - width } else { i64::MAX.into() };
            match it.place.few(0, last, FEW) {
                Some(starts) => ranges.extend(starts.into_iter().map(|start| (start, width, it.ty))),
                None if it.is_loaded && width <= it.place.stride => summarised.push((it.place, width, it.ty)),
                None => {}
            }
        }
        let mut ranges = cut(ranges);
        if !summarised.is_empty() && ranges.len() > MOST_PIECES_BESIDE_FIELDS {
            ranges.drain(MOST_PIECES_BESIDE_FIELDS / 2..ranges.len() - MOST_PIECES_BESIDE_FIELDS / 2);
        }
        let shape = |place, ty| if ty == Type::Ptr { object.pointers_at(program, place) } else { Shape::default() };
        for (start, size, ty) in ranges {
            let cells = part_types(ty).into_iter().map(|ty| cell(ty, Kind::Plain)).collect();
            let original = (object.is_input && ty != Type::Ptr).then(|| cell(ty, Kind::Plain));
            layout.pieces.push(Piece {
                start,
                follows: None,
                size,
                ty,
                shape: shape(Place::at(start), ty),
                cells,
                original,
            });
        }
        for (place, size, ty) in summarised.into_iter().take(MOST_FIELDS) {
            let is_piece = |index: &i128| !layout.pieces_at(place.rest + place.stride * index, size).is_empty();
            layout.fields.push(Field {
                first: (0..).take_while(is_piece).count() as i128,
                place,
                size,
                ty,
                shape: shape(place, ty),
                bags: part_types(ty).into_iter().map(|_| cell(Type::Ptr, Kind::Plain)).collect(),
                filled: cell(Type::I64, Kind::Plain),
                is_spoiled: cell(Type::BOOL, Kind::Plain),
                version: cell(Type::I64, Kind::Version),
            });
        }
        layout
    }

    pub fn all_pieces(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().chain(&self.followed)
    }

    /// Those that share a byte with the range.
    pub fn pieces_at(&self, start: i128, size: i128) -> &[Piece] {
        let first = self.pieces.partition_point(|piece| piece.start + piece.size <= start);
        &self.pieces[first..self.pieces.partition_point(|piece| piece.start < start + size)]
    }

    pub fn covers(&self, start: i128, size: i128) -> bool {
        let shared = |piece: &Piece| (piece.start + piece.size).min(start + size) - piece.start.max(start);
        self.pieces_at(start, size).iter().map(shared).sum::<i128>() == size
    }
}

/// Whether the object always holds what the program's image says.
pub fn is_table(object: &Object) -> bool {
    matches!(object.origin, Origin::Global(_)) && !object.is_input && !object.is_written
}

/// The numbers that stand for a value. Those of a pointer are its object, its base and its index.
pub fn part_types(ty: Type) -> Vec<Type> {
    if ty == Type::Ptr { vec![Type::I32, Type::I64, Type::I64] } else { vec![ty] }
}

type Range = (i128, i128, Type);

/// Disjoint ranges that cover the given ones. A float or a pointer stays whole if the others lie within it.
fn cut(mut ranges: Vec<Range>) -> Vec<Range> {
    ranges.sort_by_key(|&(start, size, ty)| (start, -size, ty != Type::Ptr, ty.is_int()));
    ranges.dedup();
    let mut pieces = Vec::new();
    let mut rest = &ranges[..];
    while let [first @ (start, size, ty), others @ ..] = rest {
        let mut end = start + size;
        let overlaps = |other: &&Range| (other.0 < end).then(|| end = end.max(other.0 + other.1)).is_some();
        let (cluster, later) = rest.split_at(1 + others.iter().take_while(overlaps).count());
        rest = later;
        if end == start + size && !ty.is_int() {
            pieces.push(*first);
            continue;
        }
        let mut bounds: Vec<i128> = cluster.iter().flat_map(|&(start, size, _)| [start, start + size]).collect();
        bounds.sort_unstable();
        bounds.dedup();
        pieces.extend(bounds.windows(2).map(|pair| {
            let (start, size) = (pair[0], pair[1] - pair[0]);
            let exact = cluster.get(cluster.partition_point(|other| (other.0, -other.1) < (start, -size)));
            exact.copied().filter(|it| (it.0, it.1) == (start, size)).unwrap_or((
                start,
                size,
                Type::Int(8 * size as u8),
            ))
        }));
    }
    pieces
}
