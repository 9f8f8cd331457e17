//! Heap blocks. No pointer is given out twice in a run, so a use after `free` is always caught.

use std::ops::Range;

use ir::Target;

use super::{Entry, Origin, Tables, address_of};
use crate::cause::{Cause, Resource};
use crate::pointer::{self, GENERATIONS, Region};

const HEAP_BYTES: u64 = 256 << 20;

/// What a block costs seamline besides its bytes.
const BLOCK_OVERHEAD: u64 = 96;

/// The address space of a process on a 64-bit machine.
const ADDRESS_SPACE: u64 = 1 << 47;

/// Small buffers at low indices are kept for reuse: most runs allocate the same few.
const KEPT_BLOCKS: usize = 64;
const KEPT_BLOCK_BYTES: usize = 16 << 10;

pub struct Heap {
    /// By index in the table. A dead block is empty.
    pub blocks: Vec<Vec<u8>>,
    /// Pointers for new blocks that take the index of a dead one.
    vacant: Vec<u64>,
    used: u64,
    absurd_size: u64,
    /// In flat memory, the zeroed host addresses that blocks are cut from, of which `cut` bytes are gone.
    space: Option<Range<usize>>,
    cut: usize,
    /// Set whenever a block is allocated or freed.
    pub has_changed: bool,
}

/// All that there is to the heap of flat memory, but for its bytes.
pub struct HeapShape {
    entries: Vec<Entry>,
    vacant: Vec<u64>,
    used: u64,
    cut: usize,
}

impl HeapShape {
    pub fn bytes(&self) -> usize {
        size_of::<HeapShape>() + size_of_val(&self.entries[..]) + size_of_val(&self.vacant[..])
    }
}

impl Heap {
    pub fn new(target: Target) -> Heap {
        let absurd_size = ADDRESS_SPACE.min(1 << (8 * target.pointer_bytes - 1));
        Heap { blocks: Vec::new(), vacant: Vec::new(), used: 0, absurd_size, space: None, cut: 0, has_changed: false }
    }

    pub fn allocate_within(&mut self, space: Range<usize>) {
        self.space = Some(space);
    }

    pub fn shape(&self, tables: &Tables) -> HeapShape {
        let entries = tables.entries(Region::Heap).to_vec();
        HeapShape { entries, vacant: self.vacant.clone(), used: self.used, cut: self.cut }
    }

    /// Nearly always tells two shapes apart.
    pub fn digest(&self) -> (usize, u64) {
        (self.cut, self.used)
    }

    pub fn has_shape(&self, tables: &Tables, shape: &HeapShape) -> bool {
        self.digest() == (shape.cut, shape.used)
            && self.vacant == shape.vacant
            && tables.entries(Region::Heap) == shape.entries
    }

    pub fn set_shape(&mut self, tables: &mut Tables, shape: &HeapShape) {
        tables.replace(Region::Heap, &shape.entries);
        self.vacant.clone_from(&shape.vacant);
        (self.used, self.cut) = (shape.used, shape.cut);
    }

    pub fn allocate(&mut self, tables: &mut Tables, size: u64, origin: Origin) -> Result<u64, Cause> {
        if size >= self.absurd_size && matches!(origin, Origin::Heap(_)) {
            return Ok(0);
        }
        if size.saturating_add(self.used + BLOCK_OVERHEAD) > HEAP_BYTES {
            return Err(Cause::Exhausted(Resource::Heap));
        }
        if self.space.as_ref().is_some_and(|space| self.cut + size as usize > space.len()) {
            return Err(Cause::Exhausted(Resource::Row));
        }
        self.has_changed = true;
        let base = match self.vacant.pop() {
            Some(base) => base,
            None => {
                tables.push(Region::Heap, Entry::default())?;
                Region::Heap.pointer(1, tables.len(Region::Heap) - 1)
            }
        };
        let index = pointer::index(base);
        if index == self.blocks.len() {
            self.blocks.push(Vec::new());
        }
        let block = &mut self.blocks[index];
        let address = if let Some(space) = &self.space {
            let start = self.cut;
            self.cut += (size as usize).next_multiple_of(8);
            space.start + start
        } else if size as usize <= block.capacity() {
            block.resize(size as usize, 0);
            address_of(block)
        } else {
            // Fresh zeroed pages cost nothing until they are touched.
            *block = vec![0; size as usize];
            address_of(block)
        };
        *tables.entry_mut(Region::Heap, index) = Entry::new(base, address, size, origin);
        self.used += size + BLOCK_OVERHEAD;
        Ok(base)
    }

    /// `base` is the start of a live block.
    pub fn free(&mut self, tables: &mut Tables, base: u64) {
        let (index, generation) = (pointer::index(base), pointer::generation(base) + 1);
        self.used -= u64::from(tables.entries(Region::Heap)[index].size) + BLOCK_OVERHEAD;
        self.has_changed = true;
        self.discard(index);
        *tables.entry_mut(Region::Heap, index) = Entry::default();
        if generation < GENERATIONS {
            self.vacant.push(Region::Heap.pointer(generation, index));
        }
    }

    pub fn clear(&mut self, tables: &mut Tables) {
        self.blocks.truncate(KEPT_BLOCKS);
        (0..tables.len(Region::Heap).min(KEPT_BLOCKS)).for_each(|index| self.discard(index));
        tables.truncate(Region::Heap, 0);
        self.vacant.clear();
        (self.used, self.cut) = (0, 0);
    }

    fn discard(&mut self, index: usize) {
        let block = &mut self.blocks[index];
        block.clear();
        if index >= KEPT_BLOCKS || block.capacity() > KEPT_BLOCK_BYTES {
            *block = Vec::new();
        }
    }
}
