//! Objects, and the checked accesses to them. Compiled code reads the same tables, and comes here when in doubt.

mod flat;
mod globals;
mod heap;
mod narrow;
mod table;

use std::ops::Range;

use ir::{Address, Global, Program, Type};

pub use self::flat::CHUNK_BYTES;
use self::flat::Flat;
use self::globals::Globals;
use self::heap::Heap;
pub use self::heap::HeapShape;
use self::narrow::NarrowAddresses;
pub use self::table::{Entry, Origin, Tables, View};
use crate::cause::{Access, Cause, Resource};
use crate::plan::{MODEL_STACK_BYTES, Plan};
use crate::pointer::{self, Region};

pub struct Memory {
    pub tables: Tables,
    /// Advances whenever locals are made, which tells a dead one from the one that took its place.
    pub stack_generation: u64,
    /// Whether `reset` has more to do than to empty the stack.
    dirty: bool,
    /// Never resized: compiled code knows its address.
    stack: Vec<u8>,
    globals: Globals,
    pub heap: Heap,
    /// Present if the target's pointers have fewer than 64 bits.
    narrow: Option<NarrowAddresses>,
    /// Present if `stack` holds all other bytes too.
    flat: Option<Box<Flat>>,
}

/// Bytes that passed their check.
struct Place {
    region: Region,
    index: usize,
    /// Within the stack, the globals, or the one heap block.
    range: Range<usize>,
}

impl Memory {
    pub fn new(program: &Program, plan: &Plan) -> Result<Memory, Cause> {
        let mut tables = Tables::default();
        let globals = Globals::new(program, plan, &mut tables)?;
        let stack_bytes = if plan.has_locals { plan.stack_bound.unwrap_or(MODEL_STACK_BYTES) } else { 0 };
        let mut memory = Memory {
            tables,
            stack: vec![0; stack_bytes as usize],
            globals,
            heap: Heap::new(program.target),
            narrow: NarrowAddresses::new(program.target),
            ..Memory::empty()
        };
        let width = program.target.size_of(Type::Ptr) as usize;
        for (global, data) in program.globals.iter().filter(|(global, _)| plan.globals.contains(global)) {
            let mut pointers = Vec::with_capacity(data.pointers.len());
            for &(offset, address) in &data.pointers {
                let pointer = match address {
                    Address::Global(target, offset) => pointer::advance(pointer::to_global(target), offset, 1),
                    Address::Function(function) => pointer::to_function(function),
                };
                pointers.push((offset as usize, memory.pointer_to_int(pointer)?));
            }
            memory.globals.initialize(global, data, &pointers, width);
        }
        if let Some(narrow) = &mut memory.narrow {
            narrow.make_permanent();
        }
        Ok(memory)
    }

    /// Memory with no objects.
    pub fn empty() -> Memory {
        Memory {
            tables: Tables::default(),
            stack_generation: 0,
            dirty: false,
            stack: Vec::new(),
            globals: Globals::default(),
            heap: Heap::new(ir::Target::default()),
            narrow: None,
            flat: None,
        }
    }

    /// Undoes a run.
    #[inline]
    pub fn reset(&mut self) {
        self.tables.truncate(Region::Stack, 0);
        self.stack_generation = 0;
        if self.dirty {
            self.restore();
        }
    }

    fn restore(&mut self) {
        self.dirty = false;
        self.globals.restore(&mut self.tables);
        self.heap.clear(&mut self.tables);
        if let Some(narrow) = &mut self.narrow {
            narrow.reset();
        }
    }

    /// The size and origin of the pointer's object, if it is live.
    pub fn object(&self, pointer: u64) -> Option<(u64, Origin)> {
        self.tables.find(pointer).map(|entry| (entry.size.into(), entry.origin()))
    }

    pub fn object_size(&self, pointer: u64) -> u64 {
        self.tables.find(pointer).map_or(0, |entry| entry.size.into())
    }

    pub fn is_freed(&self, pointer: u64) -> bool {
        Region::of(pointer) == Some(Region::Heap)
            && pointer::generation(pointer) > 0
            && pointer::index(pointer) < self.tables.len(Region::Heap)
            && self.tables.find(pointer).is_none()
    }

    pub fn load(&mut self, pointer: u64, size: u64) -> Result<u128, Cause> {
        let place = self.check(pointer, size, Access::Read)?;
        let mut bits = [0; 16];
        bits[..size as usize].copy_from_slice(self.bytes(&place));
        Ok(u128::from_le_bytes(bits))
    }

    pub fn store(&mut self, pointer: u64, size: u64, bits: u128) -> Result<(), Cause> {
        let place = self.check(pointer, size, Access::Write)?;
        self.bytes(&place).copy_from_slice(&bits.to_le_bytes()[..size as usize]);
        Ok(())
    }

    /// Where the bytes are in this process.
    pub fn host_address(&mut self, pointer: u64, size: u64, access: Access) -> Result<usize, Cause> {
        let place = self.check(pointer, size, access)?;
        Ok(address_of(self.storage(&place)) + place.range.start)
    }

    pub fn fill(&mut self, pointer: u64, byte: u8, size: u64) -> Result<(), Cause> {
        if size > 0 {
            let place = self.check(pointer, size, Access::Write)?;
            self.bytes(&place).fill(byte);
        }
        Ok(())
    }

    pub fn copy(&mut self, to: u64, from: u64, size: u64, may_overlap: bool) -> Result<(), Cause> {
        if size == 0 {
            return Ok(());
        }
        let (source, target) = (self.check(from, size, Access::Read)?, self.check(to, size, Access::Write)?);
        if !may_overlap && to != from && to.abs_diff(from) < size {
            return Err(Cause::Overlap);
        }
        let is_one_block = source.region != Region::Heap || source.index == target.index;
        if self.flat.is_some() || source.region == target.region && is_one_block {
            self.storage(&source).copy_within(source.range, target.range.start);
        } else {
            // Moving a vector out and back leaves its bytes where they are.
            let storage = std::mem::take(self.storage(&source));
            self.bytes(&target).copy_from_slice(&storage[source.range.clone()]);
            *self.storage(&source) = storage;
        }
        Ok(())
    }

    /// Null if no machine would grant the size.
    pub fn allocate(&mut self, size: u64, origin: Origin) -> Result<u64, Cause> {
        self.dirty = true;
        self.heap.allocate(&mut self.tables, size, origin)
    }

    pub fn free(&mut self, pointer: u64) -> Result<(), Cause> {
        if pointer != 0 {
            self.check_free(pointer)?;
            self.heap.free(&mut self.tables, pointer);
        }
        Ok(())
    }

    /// Always moves the block, so that a pointer that is kept to the old one is caught.
    pub fn reallocate(&mut self, old: u64, size: u64, origin: Origin) -> Result<u64, Cause> {
        let old_size = if old == 0 { 0 } else { self.check_free(old)? };
        let new = self.allocate(size, origin)?;
        if new != 0 {
            self.copy(new, old, size.min(old_size), false)?;
            self.free(old)?;
        }
        Ok(new)
    }

    /// Makes a zeroed object at `start` in the stack, which the caller has checked to have room.
    pub fn push_local(&mut self, start: u64, size: u64, origin: Origin) -> Result<u64, Cause> {
        self.zero_stack(start, size);
        let base = Region::Stack.pointer(self.stack_generation, self.local_count());
        let entry = Entry::new(base, self.stack_address() + start as usize, size, origin);
        self.tables.push(Region::Stack, entry)?;
        Ok(base)
    }

    pub fn zero_stack(&mut self, start: u64, size: u64) {
        let range = start as usize..(start + size) as usize;
        if let Some(flat) = self.flat.as_mut().filter(|_| size > 0) {
            flat.note(range.clone(), Access::Write);
        }
        self.stack[range].fill(0);
    }

    pub fn local_count(&self) -> usize {
        self.tables.len(Region::Stack)
    }

    /// Ends all locals but the first `count`, and tells where in the stack they began, if there were any.
    pub fn release_locals(&mut self, count: usize) -> Option<u64> {
        let first = self.tables.entries(Region::Stack).get(count)?.address;
        self.tables.truncate(Region::Stack, count);
        Some((first - self.stack_address()) as u64)
    }

    pub fn stack_address(&mut self) -> usize {
        address_of(&mut self.stack)
    }

    pub fn global_entry(&self, global: Global) -> &Entry {
        &self.tables.entries(Region::Global)[global.as_u32() as usize]
    }

    pub fn pointer_to_int(&mut self, pointer: u64) -> Result<u64, Cause> {
        let Some(narrow) = &mut self.narrow else { return Ok(pointer) };
        self.dirty = true;
        narrow.expose(&self.tables, pointer).ok_or(Cause::Exhausted(Resource::Addresses))
    }

    pub fn int_to_pointer(&self, address: u64) -> u64 {
        self.narrow.as_ref().map_or(address, |narrow| narrow.pointer(address))
    }

    /// Shows, piece by piece, all that can differ between two moments of one run, until `visit` says to stop.
    /// Returns whether it got to the end.
    pub fn visit_state(&self, stack_top: u64, mut visit: impl FnMut(&[u8]) -> bool) -> bool {
        let entries = [Region::Stack, Region::Heap].into_iter().flat_map(|region| self.tables.entries(region));
        let mut identities = entries.filter(|entry| entry.base != 0);
        visit(&self.stack[..self.stack.len().min(stack_top as usize)])
            && self.globals.written().all(|(start, bytes)| visit(&start.to_le_bytes()) && visit(bytes))
            && self.heap.blocks[..self.tables.len(Region::Heap)].iter().all(|block| visit(block))
            && identities.all(|entry| visit(&entry.base.to_le_bytes()) && visit(&entry.size.to_le_bytes()))
    }

    fn check_free(&self, pointer: u64) -> Result<u64, Cause> {
        match self.tables.find(pointer) {
            Some(entry) if entry.base == pointer && Region::of(pointer) == Some(Region::Heap) => Ok(entry.size.into()),
            _ => Err(Cause::InvalidFree(pointer)),
        }
    }

    fn check(&mut self, pointer: u64, size: u64, access: Access) -> Result<Place, Cause> {
        let fault = Cause::Access { pointer, size, access };
        let (Some(region), Some(&entry)) = (Region::of(pointer), self.tables.find(pointer)) else { return Err(fault) };
        let offset = pointer.wrapping_sub(entry.base);
        let end = offset.checked_add(size).filter(|&end| end <= entry.size.into()).ok_or(fault)?;
        let index = pointer::index(pointer);
        if access == Access::Write && end > entry.writable.into() {
            self.dirty = true;
            if !self.globals.note_write(&mut self.tables, index, offset as usize..end as usize) {
                return Err(fault);
            }
        }
        let mut place = Place { region, index, range: 0..0 };
        let start = entry.address - address_of(self.storage(&place)) + offset as usize;
        place.range = start..start + size as usize;
        if let Some(flat) = &mut self.flat {
            flat.note(place.range.clone(), access);
        }
        Ok(place)
    }

    fn storage(&mut self, place: &Place) -> &mut Vec<u8> {
        match place.region {
            _ if self.flat.is_some() => &mut self.stack,
            Region::Heap => &mut self.heap.blocks[place.index],
            Region::Stack => &mut self.stack,
            Region::Global | Region::Function => &mut self.globals.bytes,
        }
    }

    fn bytes(&mut self, place: &Place) -> &mut [u8] {
        &mut self.storage(place)[place.range.clone()]
    }
}

fn address_of<T>(items: &mut Vec<T>) -> usize {
    items.as_mut_ptr().expose_provenance()
}
