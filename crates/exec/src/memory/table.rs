//! The tables that lead from a pointer to its object, laid out for compiled code to read.

use ir::{Func, Global, Loc, Slot};

use super::address_of;
use crate::cause::{Cause, Resource};
use crate::pointer::{self, INDICES, REGION_SHIFT, Region};

const REGIONS: usize = 1 << (64 - REGION_SHIFT);

#[derive(Default)]
pub struct Tables {
    /// One for every value of a pointer's region bits. Most are empty.
    pub views: [View; REGIONS],
    /// Only the first `View::len` entries of each are in use.
    storage: [Vec<Entry>; REGIONS],
}

#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub struct View {
    pub address: usize,
    pub len: usize,
    pub capacity: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Entry {
    /// The pointer to the object's start, or 0 if there is no object.
    pub base: u64,
    /// Where its bytes are in this process.
    pub address: usize,
    pub size: u32,
    /// How many bytes from the start can be written with no more ado. Less than `size` only for a global.
    pub writable: u32,
    /// An `Origin`, packed.
    pub origin: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Global(Global),
    Slot(Func, Slot),
    VariableLength,
    Heap(Loc),
    Argument(Loc),
}

impl Tables {
    pub fn len(&self, region: Region) -> usize {
        self.views[region as usize].len
    }

    pub fn entries(&self, region: Region) -> &[Entry] {
        &self.storage[region as usize][..self.len(region)]
    }

    pub fn entry_mut(&mut self, region: Region, index: usize) -> &mut Entry {
        &mut self.storage[region as usize][index]
    }

    /// The live object of a pointer.
    pub fn find(&self, pointer: u64) -> Option<&Entry> {
        let entry = self.entries(Region::of(pointer)?).get(pointer::index(pointer))?;
        (entry.base == pointer::base(pointer)).then_some(entry)
    }

    pub fn push(&mut self, region: Region, entry: Entry) -> Result<(), Cause> {
        let index = self.len(region);
        self.reserve(region, index + 1)?;
        *self.entry_mut(region, index) = entry;
        self.views[region as usize].len += 1;
        Ok(())
    }

    /// Makes room for `count` entries in all.
    pub fn reserve(&mut self, region: Region, count: usize) -> Result<(), Cause> {
        let (view, storage) = (&mut self.views[region as usize], &mut self.storage[region as usize]);
        if count > INDICES {
            return Err(Cause::Exhausted(Resource::Objects));
        }
        if count > view.capacity {
            storage.resize(count.next_power_of_two(), Entry::default());
            (view.address, view.capacity) = (address_of(storage), storage.len());
        }
        Ok(())
    }

    /// The region has had as many entries before.
    #[inline]
    pub fn replace(&mut self, region: Region, entries: &[Entry]) {
        self.storage[region as usize][..entries.len()].copy_from_slice(entries);
        self.views[region as usize].len = entries.len();
    }

    #[inline]
    pub fn truncate(&mut self, region: Region, len: usize) {
        self.views[region as usize].len = len;
    }
}

impl Entry {
    pub fn new(base: u64, address: usize, size: u64, origin: Origin) -> Entry {
        Entry { base, address, size: size as u32, writable: size as u32, origin: origin.pack() }
    }

    pub fn origin(&self) -> Origin {
        let (high, low) = ((self.origin >> 32) as u32, self.origin as u32);
        match high {
            0 => Origin::Global(Global::from_u32(low)),
            1 => Origin::VariableLength,
            2 => Origin::Heap(Loc::from_u32(low)),
            3 => Origin::Argument(Loc::from_u32(low)),
            _ => Origin::Slot(Func::from_u32(high - 4), Slot::from_u32(low)),
        }
    }
}

impl Origin {
    pub fn pack(self) -> u64 {
        let (high, low) = match self {
            Origin::Global(global) => (0, global.as_u32()),
            Origin::VariableLength => (1, 0),
            Origin::Heap(at) => (2, at.as_u32()),
            Origin::Argument(at) => (3, at.as_u32()),
            Origin::Slot(function, slot) => (4 + function.as_u32(), slot.as_u32()),
        };
        u64::from(high) << 32 | u64::from(low)
    }
}
