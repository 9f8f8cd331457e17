//! The bits of a pointer: a region (4), a generation (7), an index into the region's table (21), and an offset (32).
//!
//! The offset is signed and is *added* to the rest, so that pointers into one object compare and subtract as
//! integers. Null and small integers are in no region.

pub const REGION_SHIFT: u32 = 60;
pub const GENERATION_SHIFT: u32 = 53;
pub const INDEX_SHIFT: u32 = 32;
pub const GENERATIONS: u64 = 1 << (REGION_SHIFT - GENERATION_SHIFT);
pub const INDICES: usize = 1 << (GENERATION_SHIFT - INDEX_SHIFT);

/// Objects are smaller than this, so that a step of less cannot bring a saturated offset back into one.
pub const MAX_OBJECT_BYTES: u64 = 1 << 29;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Heap = 1,
    Stack = 2,
    Global = 5,
    Function = 6,
}

impl Region {
    pub fn of(pointer: u64) -> Option<Region> {
        use Region::*;
        [Heap, Stack, Global, Function].into_iter().find(|&region| region as u64 == base(pointer) >> REGION_SHIFT)
    }

    /// The start of an object.
    pub fn pointer(self, generation: u64, index: usize) -> u64 {
        (self as u64) << REGION_SHIFT | (generation % GENERATIONS) << GENERATION_SHIFT | (index as u64) << INDEX_SHIFT
    }
}

pub fn to_global(global: ir::Global) -> u64 {
    Region::Global.pointer(1, global.as_u32() as usize)
}

pub fn to_function(function: ir::Func) -> u64 {
    Region::Function.pointer(1, function.as_u32() as usize)
}

pub fn offset(pointer: u64) -> i64 {
    (pointer as i32).into()
}

/// The start of the pointer's object.
pub fn base(pointer: u64) -> u64 {
    pointer.wrapping_sub(offset(pointer) as u64)
}

pub fn index(pointer: u64) -> usize {
    (base(pointer) >> INDEX_SHIFT) as usize % INDICES
}

pub fn generation(pointer: u64) -> u64 {
    (base(pointer) >> GENERATION_SHIFT) % GENERATIONS
}

/// Whether the pointer went so far from its object that its true offset is lost.
pub fn is_saturated(pointer: u64) -> bool {
    matches!(pointer as i32, i32::MIN | i32::MAX)
}

/// Moves a pointer. The offset saturates and then stays put, so it reaches neither another object nor, by a detour,
/// the wrong part of its own.
pub fn advance(pointer: u64, index: i64, scale: i64) -> u64 {
    if is_saturated(pointer) {
        return pointer;
    }
    let exact = i128::from(offset(pointer)) + i128::from(index) * i128::from(scale);
    base(pointer).wrapping_add(exact.clamp(i32::MIN.into(), i32::MAX.into()) as u64)
}
