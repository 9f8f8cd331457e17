//! Addresses for targets whose pointers have 16 or 32 bits. An object gets a range of them when a pointer to it is
//! first stored or converted to an integer.

use std::collections::BTreeMap;
use std::ops::Range;

use ir::Target;
use rustc_hash::FxHashMap;

use super::Tables;
use crate::pointer;

const ALIGNMENT: u64 = 16;

pub struct NarrowAddresses {
    /// The addresses that are given out. Small integers and the usual peripherals lie outside.
    space: Range<u64>,
    /// How far outside its object a pointer keeps its distance to the object's start.
    margin: u64,
    mask: u64,
    /// By first address.
    windows: BTreeMap<u64, Window>,
    /// The address of each window's anchor.
    addresses: FxHashMap<u64, u64>,
    cursor: u64,
    /// Windows below this are named by the initial contents of globals, and outlast a run.
    permanent_end: u64,
}

/// A range of addresses around a pointer: the start of an object, or a stray that has a window to itself.
#[derive(Clone, Copy)]
struct Window {
    anchor: u64,
    end: u64,
}

impl NarrowAddresses {
    pub fn new(target: Target) -> Option<NarrowAddresses> {
        let (space, margin, mask) = match target.pointer_bytes {
            2 => (0x1000..0xff00, ALIGNMENT, 0xffff),
            4 => (0x6100_0000..0x7fff_0000, 256, 0xffff_ffff),
            _ => return None,
        };
        let (windows, addresses) = Default::default();
        Some(NarrowAddresses {
            cursor: space.start,
            permanent_end: space.start,
            space,
            margin,
            mask,
            windows,
            addresses,
        })
    }

    pub fn make_permanent(&mut self) {
        self.permanent_end = self.cursor;
    }

    pub fn reset(&mut self) {
        for window in self.windows.split_off(&self.permanent_end).into_values() {
            self.addresses.remove(&window.anchor);
        }
        self.cursor = self.permanent_end;
    }

    /// `None` if the addresses have run out.
    pub fn expose(&mut self, tables: &Tables, pointer: u64) -> Option<u64> {
        if pointer::Region::of(pointer).is_none() {
            return Some(pointer & self.mask);
        }
        let size = tables.find(pointer).map_or(0, |entry| entry.size.into());
        let is_near = (-(self.margin as i64)..(size + self.margin) as i64).contains(&pointer::offset(pointer));
        let (anchor, size) = if is_near { (pointer::base(pointer), size) } else { (pointer, 0) };
        let length = size.next_multiple_of(ALIGNMENT) + 2 * self.margin;
        // A local can have the very pointer of a dead one that was smaller.
        let is_long_enough =
            |address: &u64| self.windows[&(address - self.margin)].end + self.margin >= address + length;
        let address = match self.addresses.get(&anchor).copied().filter(is_long_enough) {
            Some(address) => address,
            None => self.open(tables, anchor, length)?,
        };
        Some(address.wrapping_add(pointer.wrapping_sub(anchor)))
    }

    pub fn pointer(&self, address: u64) -> u64 {
        match self.windows.range(..=address).next_back() {
            Some((start, window)) if address < window.end => {
                window.anchor.wrapping_add(address - start).wrapping_sub(self.margin)
            }
            _ => address,
        }
    }

    /// Addresses of dead objects are reused as late as possible, so that dangling pointers are still caught.
    fn open(&mut self, tables: &Tables, anchor: u64, length: u64) -> Option<u64> {
        let start = self.next_gap(length).or_else(|| {
            let (permanent_end, margin) = (self.permanent_end, self.margin);
            self.windows.retain(|&start, window| {
                start < permanent_end
                    || tables.find(window.anchor).is_some()
                    || pointer::Region::of(window.anchor) == Some(pointer::Region::Function)
            });
            self.addresses.retain(|_, address| self.windows.contains_key(&(*address - margin)));
            self.cursor = permanent_end;
            self.next_gap(length)
        })?;
        self.cursor = start + length;
        self.windows.insert(start, Window { anchor, end: self.cursor });
        self.addresses.insert(anchor, start + self.margin);
        Some(start + self.margin)
    }

    fn next_gap(&self, length: u64) -> Option<u64> {
        let mut start = self.cursor;
        for (&next, window) in self.windows.range(self.cursor..) {
            if start + length <= next {
                break;
            }
            start = window.end;
        }
        (start + length <= self.space.end).then_some(start)
    }
}
