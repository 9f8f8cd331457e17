//! All that a run can write, in one row of bytes, and a note of the chunks that were written.

use std::ops::Range;

use super::{Memory, address_of};
use crate::cause::Access;

pub const CHUNK_BYTES: usize = 256;

/// Freed blocks are not used again. Pages that are never touched cost nothing.
const HEAP_BYTES: usize = 128 << 20;

/// The row is the vector that otherwise holds the stack alone: the stack, the globals, the words, then the heap.
pub struct Flat {
    pub stack_bytes: usize,
    pub words: Range<usize>,
    /// The globals as a run finds them.
    initial: Vec<u8>,
    /// For each chunk, 1 if compiled code need not tell of a write to it. Never resized: the code knows its address.
    pub is_quiet: Vec<u8>,
    pub dirty: Chunks,
    /// Those that were dirty at any time.
    touched: Chunks,
    /// Whether every read and write goes into `accesses`.
    pub is_logging: bool,
    pub accesses: Vec<Range<usize>>,
}

/// A set that is quick to list and to empty.
pub struct Chunks {
    pub members: Vec<usize>,
    is_member: Vec<bool>,
}

impl Memory {
    /// Moves the globals into the row. To be done before any run.
    pub fn flatten(&mut self, word_count: usize) {
        let whole = |bytes: usize| bytes.next_multiple_of(CHUNK_BYTES);
        let stack_bytes = whole(self.stack.len());
        let words_start = stack_bytes + whole(self.globals.bytes.len());
        let heap_start = words_start + whole(8 * word_count);
        self.stack = vec![0; heap_start + HEAP_BYTES];
        let row = address_of(&mut self.stack);
        let mut initial = self.globals.move_to(&mut self.tables, row + stack_bytes);
        initial.resize(words_start - stack_bytes, 0);
        self.stack[stack_bytes..words_start].copy_from_slice(&initial);
        self.heap.allocate_within(row + heap_start..row + self.stack.len());
        let chunks = self.stack.len() / CHUNK_BYTES;
        self.flat = Some(Box::new(Flat {
            stack_bytes,
            words: words_start..words_start + 8 * word_count,
            initial,
            is_quiet: vec![0; chunks],
            dirty: Chunks::new(chunks),
            touched: Chunks::new(chunks),
            is_logging: false,
            accesses: Vec::new(),
        }));
    }

    #[inline]
    pub fn row(&self) -> (&[u8], &Flat) {
        (&self.stack, self.flat.as_ref().expect("the memory is flat"))
    }

    #[inline]
    pub fn row_mut(&mut self) -> (&mut [u8], &mut Flat) {
        (&mut self.stack, self.flat.as_mut().expect("the memory is flat"))
    }

    /// Gives every byte of the row its first value.
    pub fn reset_row(&mut self) {
        let (row, flat) = self.row_mut();
        for &chunk in &flat.touched.members {
            row[chunk * CHUNK_BYTES..][..CHUNK_BYTES].copy_from_slice(flat.initial_chunk(chunk));
        }
        flat.touched.clear();
        flat.clean();
        flat.accesses.clear();
    }
}

impl Flat {
    /// The range is not empty.
    #[inline]
    pub fn note(&mut self, range: Range<usize>, access: Access) {
        if access == Access::Write {
            (range.start / CHUNK_BYTES..range.end.div_ceil(CHUNK_BYTES)).for_each(|chunk| self.soil(chunk));
        }
        if self.is_logging && self.accesses.last() != Some(&range) {
            self.accesses.push(range);
        }
    }

    #[inline]
    pub fn soil(&mut self, chunk: usize) {
        if self.dirty.insert(chunk) {
            self.touched.insert(chunk);
            self.is_quiet[chunk] = u8::from(!self.is_logging);
        }
    }

    #[inline]
    pub fn clean(&mut self) {
        self.dirty.members.iter().for_each(|&chunk| self.is_quiet[chunk] = 0);
        self.dirty.clear();
    }

    #[inline]
    pub fn initial_chunk(&self, chunk: usize) -> &[u8; CHUNK_BYTES] {
        let global = chunk.checked_sub(self.stack_bytes / CHUNK_BYTES);
        global.and_then(|index| self.initial.as_chunks().0.get(index)).unwrap_or(&[0; CHUNK_BYTES])
    }
}

impl Chunks {
    fn new(count: usize) -> Chunks {
        Chunks { members: Vec::new(), is_member: vec![false; count] }
    }

    #[inline]
    fn insert(&mut self, chunk: usize) -> bool {
        let is_new = !std::mem::replace(&mut self.is_member[chunk], true);
        if is_new {
            self.members.push(chunk);
        }
        is_new
    }

    #[inline]
    fn clear(&mut self) {
        self.members.iter().for_each(|&chunk| self.is_member[chunk] = false);
        self.members.clear();
    }
}
