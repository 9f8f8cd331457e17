//! The reference run's memory at each of its checkpoints, and when it used each part.
//!
//! A time is the number of a checkpoint. The history stands at one time, and a chunk of the machine that is not dirty
//! holds what it held then.

use std::ops::Range;

use exec::{CHUNK_BYTES, Rewindable};

/// Differences and accesses are told apart to this many bytes.
pub const UNIT_BYTES: usize = 8;
const UNITS: usize = CHUNK_BYTES / UNIT_BYTES;

/// Finding a chunk's version by its time costs as much as this many entries of the journal.
const SEARCH_COST: usize = 2;

#[derive(Default)]
pub struct History {
    time: usize,
    /// For each chunk of the row, its place in `chunks` counted from 1, or 0 if the run never uses it.
    places: Vec<u32>,
    chunks: Vec<Chunk>,
    /// The places of those that change after time 0.
    changing: Vec<u32>,
    contents: Vec<[u8; CHUNK_BYTES]>,
    journal: Vec<Write>,
    /// For each time, how much of the journal leads up to it.
    journal_ends: Vec<usize>,
    access_count: usize,
}

struct Chunk {
    number: usize,
    /// Which of `versions` it has at the history's time.
    current: usize,
    /// The time that each dates from, and its index in the history's `contents`.
    versions: Vec<(u32, u32)>,
    /// For each unit, the times after which it is read or written before the next.
    accesses: Box<[Vec<u32>; UNITS]>,
}

struct Write {
    place: u32,
    /// The version that it makes.
    version: u32,
}

/// A unit that is not as in the reference run: its index in the row, and its bytes.
#[derive(Clone, Copy)]
pub struct Difference {
    pub unit: usize,
    pub bytes: [u8; UNIT_BYTES],
}

impl History {
    pub fn clear(&mut self, machine: &Rewindable) {
        if self.places.is_empty() {
            self.places = vec![0; machine.row().len()];
        }
        self.chunks.drain(..).for_each(|chunk| self.places[chunk.number] = 0);
        self.changing.clear();
        self.contents.clear();
        self.journal.clear();
        self.journal_ends.clear();
        (self.time, self.access_count) = (0, 0);
    }

    pub fn time(&self) -> usize {
        self.time
    }

    pub fn bytes(&self) -> usize {
        let chunk = size_of::<Chunk>() + 2 * UNITS * size_of::<Vec<u32>>();
        self.chunks.len() * chunk + self.contents.len() * (CHUNK_BYTES + 20) + self.access_count * 8
    }

    /// Adds the next time, with the machine's memory as it is.
    pub fn record(&mut self, machine: &mut Rewindable) {
        self.time = self.journal_ends.len();
        for &number in machine.dirty_chunks() {
            let (place, bytes) = (self.place_for(number, machine), &machine.row()[number]);
            let (chunk, content) = (&mut self.chunks[place], self.contents.len() as u32);
            if *bytes == self.contents[chunk.content()] {
                continue;
            }
            if self.time > 0 && chunk.versions.last().is_some_and(|&(time, _)| time == 0) {
                self.changing.push(place as u32);
            }
            self.contents.push(*bytes);
            chunk.current = chunk.versions.len();
            chunk.versions.push((self.time as u32, content));
            self.journal.push(Write { place: place as u32, version: chunk.current as u32 });
        }
        self.journal_ends.push(self.journal.len());
        machine.clean();
    }

    /// These bytes were read or written since the latest time.
    pub fn record_access(&mut self, bytes: Range<usize>, machine: &Rewindable) {
        for unit in bytes.start / UNIT_BYTES..bytes.end.div_ceil(UNIT_BYTES) {
            let place = self.place_for(unit / UNITS, machine);
            let times = &mut self.chunks[place].accesses[unit % UNITS];
            if times.last() != Some(&(self.time as u32)) {
                times.push(self.time as u32);
                self.access_count += 1;
            }
        }
    }

    /// Goes to another time. The machine keeps its bytes, so each chunk that changes on the way becomes dirty.
    pub fn seek(&mut self, time: usize, machine: &mut Rewindable) {
        let (from, to) = (self.journal_ends[self.time], self.journal_ends[time]);
        self.time = time;
        let mut set = |chunk: &mut Chunk, version: usize| {
            if std::mem::replace(&mut chunk.current, version) != version {
                machine.chunk_mut(chunk.number);
            }
        };
        if from.abs_diff(to) > SEARCH_COST * self.changing.len() {
            for &place in &self.changing {
                let chunk = &mut self.chunks[place as usize];
                set(chunk, chunk.version_at(time));
            }
        } else if from < to {
            for write in &self.journal[from..to] {
                set(&mut self.chunks[write.place as usize], write.version as usize);
            }
        } else {
            for write in self.journal[to..from].iter().rev() {
                set(&mut self.chunks[write.place as usize], write.version as usize - 1);
            }
        }
    }

    /// Gives the machine the memory of the history's time, but for the differences.
    pub fn impose(&self, machine: &mut Rewindable, differences: &[Difference]) {
        for index in 0..machine.dirty_chunks().len() {
            let number = machine.dirty_chunks()[index];
            match self.chunk(number) {
                Some(chunk) => *machine.chunk_mut(number) = self.contents[chunk.content()],
                None => *machine.chunk_mut(number) = *machine.initial_chunk(number),
            }
        }
        machine.clean();
        for &Difference { unit, bytes } in differences {
            machine.chunk_mut(unit / UNITS).as_chunks_mut().0[unit % UNITS] = bytes;
        }
    }

    /// Lists where the machine's memory differs from that of the history's time, leaving out what nothing can read.
    pub fn compare(&self, machine: &Rewindable, differences: &mut Vec<Difference>) {
        differences.clear();
        let (row, unused) = (machine.row(), machine.unused_stack());
        for &number in machine.dirty_chunks() {
            let expected = match self.chunk(number) {
                Some(chunk) => &self.contents[chunk.content()],
                None => machine.initial_chunk(number),
            };
            if row[number] == *expected {
                continue;
            }
            let (actual, expected) = (row[number].as_chunks::<UNIT_BYTES>().0, expected.as_chunks::<UNIT_BYTES>().0);
            for index in 0..UNITS {
                let (unit, bytes) = (number * UNITS + index, actual[index]);
                if u64::from_ne_bytes(bytes) != u64::from_ne_bytes(expected[index])
                    && !unused.contains(&(unit * UNIT_BYTES))
                {
                    differences.push(Difference { unit, bytes });
                }
            }
        }
    }

    /// The last time before the reference run next uses the unit, from the history's time on.
    pub fn next_access(&self, unit: usize) -> Option<usize> {
        let times = &self.chunk(unit / UNITS)?.accesses[unit % UNITS];
        times.get(times.partition_point(|&time| (time as usize) < self.time)).map(|&time| time as usize)
    }

    fn chunk(&self, number: usize) -> Option<&Chunk> {
        (self.places[number] as usize).checked_sub(1).map(|place| &self.chunks[place])
    }

    fn place_for(&mut self, number: usize, machine: &Rewindable) -> usize {
        if self.places[number] == 0 {
            let content = self.contents.len() as u32;
            self.contents.push(*machine.initial_chunk(number));
            self.chunks.push(Chunk { number, current: 0, versions: vec![(0, content)], accesses: Default::default() });
            self.places[number] = self.chunks.len() as u32;
        }
        self.places[number] as usize - 1
    }
}

impl Chunk {
    fn content(&self) -> usize {
        self.versions[self.current].1 as usize
    }

    fn version_at(&self, time: usize) -> usize {
        let has_begun = |&(since, _): &(u32, u32)| since as usize <= time;
        let fits = |&version: &usize| {
            has_begun(&self.versions[version]) && !self.versions.get(version + 1).is_some_and(has_begun)
        };
        // Most chunks change within a short part of the run.
        let likely = [self.current, self.versions.len() - 1, 0].into_iter().find(fits);
        likely.unwrap_or_else(|| self.versions.partition_point(has_begun) - 1)
    }
}
