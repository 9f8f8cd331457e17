//! The bytes of the globals, and a journal of the chunks that a run wrote, so that only those are restored.

use std::ops::Range;

use ir::{Global, GlobalData, Program};

use super::{Entry, Origin, Tables, address_of};
use crate::cause::{Cause, Resource};
use crate::plan::Plan;
use crate::pointer::{self, MAX_OBJECT_BYTES, Region};

const CHUNK_BYTES: usize = 256;

#[derive(Default)]
pub struct Globals {
    /// Never resized: compiled code knows its address.
    pub bytes: Vec<u8>,
    layouts: Vec<Layout>,
    is_written: Vec<bool>,
    /// A global's index, and the number of a chunk within it.
    journal: Vec<(usize, usize)>,
}

struct Layout {
    start: usize,
    size: usize,
    first_chunk: usize,
    /// The first bytes of the initial contents, unless it is constant. The rest are zero.
    initial: Option<Vec<u8>>,
}

impl Globals {
    /// Lays out the globals that the plan reaches, zeroed.
    pub fn new(program: &Program, plan: &Plan, tables: &mut Tables) -> Result<Globals, Cause> {
        let (mut layouts, mut start, mut first_chunk) = (Vec::new(), 0, 0);
        for (global, data) in &program.globals {
            let size = if plan.globals.contains(&global) { data.size } else { 0 };
            if size.saturating_add(start as u64) >= MAX_OBJECT_BYTES {
                return Err(Cause::Exhausted(Resource::Globals));
            }
            let size = size as usize;
            layouts.push(Layout { start, size, first_chunk, initial: None });
            start += size.next_multiple_of(8);
            first_chunk += size.div_ceil(CHUNK_BYTES);
        }
        let mut bytes = vec![0; start];
        for (global, layout) in program.globals.keys().zip(&layouts) {
            let address = address_of(&mut bytes) + layout.start;
            let entry = Entry::new(pointer::to_global(global), address, layout.size as u64, Origin::Global(global));
            tables.push(Region::Global, Entry { writable: 0, ..entry })?;
        }
        Ok(Globals { bytes, layouts, is_written: vec![false; first_chunk], journal: Vec::new() })
    }

    /// `pointers` are offsets, and what to store there in `width` bytes.
    pub fn initialize(&mut self, global: Global, data: &GlobalData, pointers: &[(usize, u64)], width: usize) {
        let layout = &mut self.layouts[global.as_u32() as usize];
        let bytes = &mut self.bytes[layout.start..][..layout.size];
        bytes[..data.bytes.len()].copy_from_slice(&data.bytes);
        for &(offset, bits) in pointers {
            bytes[offset..][..width].copy_from_slice(&bits.to_le_bytes()[..width]);
        }
        let end = pointers.iter().map(|(offset, _)| offset + width).fold(data.bytes.len(), usize::max);
        layout.initial = (!data.constant).then(|| bytes[..end].to_vec());
    }

    /// Gives up the bytes, which are to lie at `address` from now on. Writes go into no journal then.
    pub fn move_to(&mut self, tables: &mut Tables, address: usize) -> Vec<u8> {
        for (index, layout) in self.layouts.iter().enumerate() {
            let entry = tables.entry_mut(Region::Global, index);
            entry.address = address + layout.start;
            entry.writable = if layout.initial.is_some() { entry.size } else { 0 };
        }
        std::mem::take(&mut self.bytes)
    }

    /// Returns false if the global is constant.
    pub fn note_write(&mut self, tables: &mut Tables, index: usize, range: Range<usize>) -> bool {
        let layout = &self.layouts[index];
        if layout.initial.is_none() {
            return false;
        }
        let is_written = &mut self.is_written[layout.first_chunk..];
        let chunks = range.start / CHUNK_BYTES..range.end.div_ceil(CHUNK_BYTES);
        let fresh = chunks.filter(|&chunk| !std::mem::replace(&mut is_written[chunk], true));
        self.journal.extend(fresh.map(|chunk| (index, chunk)));
        let entry = tables.entry_mut(Region::Global, index);
        while entry.writable < entry.size && is_written[entry.writable as usize / CHUNK_BYTES] {
            entry.writable = entry.size.min(entry.writable + CHUNK_BYTES as u32);
        }
        true
    }

    pub fn restore(&mut self, tables: &mut Tables) {
        for (index, chunk) in self.journal.drain(..) {
            let layout = &self.layouts[index];
            let bytes = &mut self.bytes[layout.chunk(chunk)];
            let initial = layout.initial.as_ref().and_then(|all| all.get(chunk * CHUNK_BYTES..)).unwrap_or_default();
            let (given, zeroed) = bytes.split_at_mut(initial.len().min(bytes.len()));
            given.copy_from_slice(&initial[..given.len()]);
            zeroed.fill(0);
            self.is_written[layout.first_chunk + chunk] = false;
            tables.entry_mut(Region::Global, index).writable = 0;
        }
    }

    /// Where each chunk that may have changed starts, and its bytes.
    pub fn written(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let ranges = self.journal.iter().map(|&(index, chunk)| self.layouts[index].chunk(chunk));
        ranges.map(|range| (range.start, &self.bytes[range]))
    }
}

impl Layout {
    fn chunk(&self, chunk: usize) -> Range<usize> {
        self.start + chunk * CHUNK_BYTES..self.start + self.size.min((chunk + 1) * CHUNK_BYTES)
    }
}
