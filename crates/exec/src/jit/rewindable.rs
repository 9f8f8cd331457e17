//! Compiled code that pauses in the midst of a run, and can go back or forward to any moment that was saved.

use std::ops::Range;
use std::sync::Arc;

use ir::{Func, Phase, Program};
use rustc_hash::FxHashMap;

use super::code::{Code, Effort};
use super::context::Context;
use super::pauses::{AT_CHECKPOINT, AT_MARKER, MARKER_FLAGS};
use super::{Mode, coroutine};
use crate::Outcome;
use crate::cause::{Cause, Resource};
use crate::machine::Machine;
use crate::memory::{CHUNK_BYTES, Entry, HeapShape, Memory};
use crate::pointer::{GENERATIONS, Region};

/// Far less than [`super::STACK_BYTES`], so that what fits here fits there.
const STACK_WORDS: usize = 4 << 20;

/// A run pauses at markers and at checkpoints: a turn of a loop, the return of a call, a change of phase. At a
/// checkpoint, its future depends on nothing but its [outline](Rewindable::outline), its steps and its
/// [row](Rewindable::row) of memory. A moment holds the outline; the row is the caller's to save and put back.
pub struct Rewindable {
    context: Box<Context>,
    code: Code,
    /// Neither is resized during a run, or while moments are kept: they hold addresses of both.
    stack: Vec<u64>,
    cells: Vec<u64>,
    /// Why the run is suspended, if it is.
    pause: Option<Pause>,
    moments: Vec<Moment>,
    saved_stacks: Vec<u64>,
    saved_locals: Vec<Entry>,
    heaps: Vec<HeapShape>,
    /// By the heap's digest.
    heap_numbers: FxHashMap<(usize, u64), usize>,
    heap_bytes: usize,
    /// Which of `heaps` the heap was, before any change that it has yet to report.
    heap: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    Checkpoint,
    /// By its index. One that was not asked to pause may do so all the same.
    Marker(usize),
    Ended(Outcome),
    /// The run needs more stack or heap than there is here. It may not in another executor.
    Outgrown,
}

struct Moment {
    stack: Range<usize>,
    locals: Range<usize>,
    heap: usize,
    stack_top: u64,
    stack_generation: u64,
    phase: Phase,
}

impl Rewindable {
    /// A marker has no body, takes a number and gives it back. A call of it takes no step.
    pub fn compile(program: Arc<Program>, entry: Func, word_count: usize, markers: &[Func]) -> Result<Self, String> {
        if !coroutine::IS_SUPPORTED || program.target.pointer_bytes < 8 {
            return Err("runs can be resumed only on x86-64, and with pointers of 64 bits".into());
        }
        super::check(&program, entry)?;
        if !markers.iter().map(|&marker| &program.functions[marker]).all(|function| {
            let ir::Signature { parameters, results } = &function.signature;
            parameters == results && matches!(results[..], [ty] if ty != ir::Type::Ptr)
        }) {
            return Err("a marker must take and give one number".into());
        }
        let mut context = Box::new(Context::new(Machine::new(program, entry, word_count)));
        if context.machine.obstacle.is_some() {
            return Err("no run can start".into());
        }
        context.machine.memory.flatten(word_count);
        context.markers = markers.iter().copied().zip(0..).collect();
        let code = Code::compile(&mut context, Mode::Rewind, Effort::Optimized)?;
        if code.stack_reserve > 4 * STACK_WORDS {
            return Err("the frames are too large".into());
        }
        let (cells, moments, saved_stacks, saved_locals, heaps, heap_numbers) = Default::default();
        let stack = vec![0; STACK_WORDS];
        Ok(Rewindable {
            context,
            code,
            stack,
            cells,
            pause: None,
            moments,
            saved_stacks,
            saved_locals,
            heaps,
            heap_numbers,
            heap_bytes: 0,
            heap: None,
        })
    }

    /// Forgets all moments, and runs up to the first change of phase. The words start as 0.
    pub fn start(&mut self, cells: &[u64], step_limit: u64) -> Pause {
        self.moments.clear();
        self.saved_stacks.clear();
        self.saved_locals.clear();
        self.heaps.clear();
        self.heap_numbers.clear();
        (self.heap, self.heap_bytes) = (None, 0);
        cells.clone_into(&mut self.cells);
        self.cells.resize(cells.len().max(self.code.fixed_cells), 0);
        self.log_accesses(false);
        let (context, stack) = (&mut *self.context, self.stack.as_mut_ptr().expose_provenance());
        context.machine.step_limit = step_limit.min(i64::MAX as u64 - 1) as i64;
        context.machine.reset();
        context.machine.memory.reset_row();
        context.pauses = Default::default();
        context.pauses.stacks.guest = (stack + 8 * STACK_WORDS) & !15;
        context.stack_floor = stack + self.code.stack_reserve;
        (context.cells, context.cell_count) = (self.cells.as_ptr().expose_provenance(), self.cells.len());
        let context = std::ptr::from_mut(context);
        context.expose_provenance();
        // SAFETY: as for `Jit::run`. `compile` saw to the support and to the room in the stack, the context is boxed, and
        // a run that was suspended on this stack owns nothing.
        let message = unsafe {
            coroutine::begin(context, self.cells.as_ptr(), self.code.entry, &raw mut (*context).pauses.stacks)
        };
        self.receive(message)
    }

    /// Goes on from a checkpoint or a marker.
    #[inline]
    pub fn resume(&mut self) -> Pause {
        assert!(self.pause.is_some(), "the run has ended");
        let context = &raw mut *self.context;
        context.expose_provenance();
        // SAFETY: the stack is as the code left it, now or at a moment since `start`. What it points to has not moved,
        // and the code checks each access anew against tables that lead only into the row.
        let message = unsafe {
            let stacks = &raw mut (*context).pauses.stacks;
            coroutine::switch(context, 0, &raw mut (*stacks).host, &raw const (*stacks).guest)
        };
        self.receive(message)
    }

    #[inline]
    fn receive(&mut self, message: u64) -> Pause {
        self.pause = match message {
            0 => None,
            AT_CHECKPOINT => Some(Pause::Checkpoint),
            _ => Some(Pause::Marker((message - AT_MARKER) as usize)),
        };
        self.pause.unwrap_or_else(|| match self.context.machine.cause {
            Some(Cause::Exhausted(Resource::HostStack | Resource::Row)) => Pause::Outgrown,
            _ => Pause::Ended(self.context.machine.outcome()),
        })
    }

    /// The first checkpoint that is at least `steps` after the latest pauses, or if `on_return`, the first after a return
    /// from a call that could pause. A change of phase always does.
    #[inline]
    pub fn pause_after(&mut self, steps: u64, on_return: bool) {
        let context = &mut *self.context;
        context.pauses.alarm = (context.machine.fuel + 1).saturating_sub_unsigned(steps).max(0);
        context.pauses.alarm_on_return = if on_return { i64::MAX } else { 0 };
    }

    #[inline]
    pub fn pause_at_marker(&mut self, marker: usize, pauses: bool) {
        self.context.pauses.marker_pauses[marker % MARKER_FLAGS] = pauses;
    }

    /// Calls that start from now on are quick: nothing in them pauses, and their reads are not logged.
    #[inline]
    pub fn set_quick(&mut self, is_quick: bool) {
        self.context.pauses.is_quick = is_quick;
    }

    /// Changes what the marker that paused gives back.
    #[inline]
    pub fn change_value(&mut self, ty: ir::Type, change: impl FnOnce(u128) -> u128) {
        let [low, high] = self.context.pauses.value.map(u128::from);
        let bits = change((high << 64 | low) & ty.mask()) & ty.mask();
        self.context.pauses.value = [bits as u64, (bits >> 64) as u64];
    }

    #[inline]
    pub fn phase(&self) -> Phase {
        self.context.machine.phase
    }

    /// At a checkpoint, or at the end.
    #[inline]
    pub fn steps(&self) -> u64 {
        self.context.machine.steps()
    }

    /// At a checkpoint, lists the places and live values of all calls, the locals, and the shape of the heap. Gives
    /// false, with an outline that is not whole, if the shape is not found among those of the saved moments.
    pub fn outline(&mut self, outline: &mut Vec<u64>) -> bool {
        assert_eq!(self.pause, Some(Pause::Checkpoint));
        outline.clear();
        let Some(heap) = self.heap_number() else { return false };
        let machine = &self.context.machine;
        let generation = machine.memory.stack_generation % GENERATIONS;
        outline.extend([heap as u64, machine.stack_top << 16 | generation << 8 | machine.phase as u64]);
        let mut record = self.context.pauses.record;
        while record != 0 {
            let words = &self.stack[self.stack_index(record)..];
            outline.extend_from_slice(&words[1..2 + words[1] as u32 as usize]);
            record = words[0] as usize;
        }
        for entry in machine.memory.tables.entries(Region::Stack) {
            outline.extend([entry.base, entry.address as u64, entry.size.into()]);
        }
        true
    }

    /// At a checkpoint. Moments are numbered from 0.
    pub fn save(&mut self) {
        assert_eq!(self.pause, Some(Pause::Checkpoint));
        let heap = self.heap_number().unwrap_or_else(|| {
            let Memory { heap, tables, .. } = &self.context.machine.memory;
            let shape = heap.shape(tables);
            self.heap_bytes += shape.bytes();
            self.heap_numbers.insert(heap.digest(), self.heaps.len());
            self.heaps.push(shape);
            *self.heap.insert(self.heaps.len() - 1)
        });
        let (machine, in_use) = (&self.context.machine, self.stack_index(self.context.pauses.stacks.guest));
        self.moments.push(Moment {
            stack: append(&mut self.saved_stacks, &self.stack[in_use..]),
            locals: append(&mut self.saved_locals, machine.memory.tables.entries(Region::Stack)),
            heap,
            stack_top: machine.stack_top,
            stack_generation: machine.memory.stack_generation,
            phase: machine.phase,
        });
    }

    /// Puts the run at a moment, as if it had taken `steps`, which are within its limit. It is to be resumed before it
    /// is saved or outlined.
    pub fn restore(&mut self, moment: usize, steps: u64) {
        let (moment, context) = (&self.moments[moment], &mut *self.context);
        let in_use = STACK_WORDS - moment.stack.len();
        self.stack[in_use..].copy_from_slice(&self.saved_stacks[moment.stack.clone()]);
        context.pauses.stacks.guest = self.stack.as_mut_ptr().expose_provenance() + 8 * in_use;
        context.pauses.record = 0;
        let machine = &mut context.machine;
        machine.memory.tables.replace(Region::Stack, &self.saved_locals[moment.locals.clone()]);
        let Memory { heap, tables, .. } = &mut machine.memory;
        if std::mem::take(&mut heap.has_changed) | (self.heap.replace(moment.heap) != Some(moment.heap)) {
            heap.set_shape(tables, &self.heaps[moment.heap]);
        }
        machine.memory.stack_generation = moment.stack_generation;
        (machine.stack_top, machine.phase, machine.cause) = (moment.stack_top, moment.phase, None);
        machine.fuel = (machine.step_limit as u64).checked_sub(steps).expect("the steps are within the limit") as i64;
        self.pause = Some(Pause::Checkpoint);
    }

    /// How much memory the moments take.
    pub fn saved_bytes(&self) -> usize {
        size_of_val(&self.moments[..])
            + size_of_val(&self.saved_stacks[..])
            + size_of_val(&self.saved_locals[..])
            + self.heap_bytes
    }

    fn heap_number(&mut self) -> Option<usize> {
        let Memory { heap, tables, .. } = &mut self.context.machine.memory;
        if std::mem::take(&mut heap.has_changed) {
            let likely = self.heap_numbers.get(&heap.digest()).copied();
            self.heap = likely.filter(|&number| heap.has_shape(tables, &self.heaps[number]));
        }
        self.heap
    }

    #[inline]
    fn stack_index(&self, address: usize) -> usize {
        (address - self.stack.as_ptr().addr()) / 8
    }
}

/// The row: the bytes of locals, globals, output words and heap blocks.
impl Rewindable {
    #[inline]
    pub fn row(&self) -> &[[u8; CHUNK_BYTES]] {
        self.context.machine.memory.row().0.as_chunks().0
    }

    #[inline]
    pub fn initial_chunk(&self, chunk: usize) -> &[u8; CHUNK_BYTES] {
        self.context.machine.memory.row().1.initial_chunk(chunk)
    }

    /// Makes a chunk dirty, as a write by the code does.
    #[inline]
    pub fn chunk_mut(&mut self, chunk: usize) -> &mut [u8; CHUNK_BYTES] {
        let (row, flat) = self.context.machine.memory.row_mut();
        flat.soil(chunk);
        &mut row.as_chunks_mut().0[chunk]
    }

    #[inline]
    pub fn dirty_chunks(&self) -> &[usize] {
        &self.context.machine.memory.row().1.dirty.members
    }

    /// Leaves the bytes as they are.
    #[inline]
    pub fn clean(&mut self) {
        self.context.machine.memory.row_mut().1.clean();
    }

    /// The bytes that no local holds at present. They are zeroed before any does.
    #[inline]
    pub fn unused_stack(&self) -> Range<usize> {
        self.context.machine.stack_top as usize..self.context.machine.memory.row().1.stack_bytes
    }

    /// Where the output words are.
    #[inline]
    pub fn words(&self) -> Range<usize> {
        self.context.machine.memory.row().1.words.clone()
    }

    /// To be turned on while no chunk is dirty.
    pub fn log_accesses(&mut self, is_logging: bool) {
        self.context.pauses.tells_of_reads = is_logging;
        self.context.machine.memory.row_mut().1.is_logging = is_logging;
    }

    /// The bytes that were read or written since the last time.
    pub fn take_accesses(&mut self) -> impl Iterator<Item = Range<usize>> {
        self.context.machine.memory.row_mut().1.accesses.drain(..)
    }
}

fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Range<usize> {
    pool.extend_from_slice(items);
    pool.len() - items.len()..pool.len()
}
