//! The values that a term may still take, as bit patterns: a few intervals, and known bits.
//!
//! One form serves signed and unsigned integers and floats. An interval of any of their orders is at most two intervals
//! of patterns, and the NaNs are two more. So a float and its bits have the same domain.

/// Both ends are included.
pub type Range = (u128, u128);

const PIECES: usize = 6;

/// No value is left.
#[derive(Debug)]
pub struct Empty;

/// The values that lie in a piece and agree with the known bits. What does not fit is widened, never dropped.
#[derive(Clone, Copy, Debug)]
pub struct Domain {
    /// Ascending and apart.
    pieces: [Range; PIECES],
    count: u8,
    width: u8,
    pub zeros: u128,
    pub ones: u128,
}

/// The lowest `count` bits, set.
pub fn low_bits(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}

impl Domain {
    pub fn empty(width: u32) -> Domain {
        Domain { pieces: [(0, 0); PIECES], count: 0, width: width as u8, zeros: 0, ones: 0 }
    }

    pub fn full(width: u32) -> Domain {
        Domain::range(width, 0, low_bits(width))
    }

    pub fn range(width: u32, low: u128, high: u128) -> Domain {
        let mut domain = Domain::empty(width);
        domain.add(low, high);
        domain
    }

    pub fn single(width: u32, bits: u128) -> Domain {
        Domain::range(width, bits, bits).with_bits(!bits, bits)
    }

    pub fn all_but(width: u32, bits: u128) -> Domain {
        let mut domain = Domain::empty(width);
        domain.add_wrapping(bits.wrapping_add(1), low_bits(width) - 1);
        domain
    }

    pub fn with_bits(mut self, zeros: u128, ones: u128) -> Domain {
        self.zeros |= zeros & self.mask();
        self.ones |= ones & self.mask();
        self
    }

    pub fn width(&self) -> u32 {
        self.width.into()
    }

    pub fn mask(&self) -> u128 {
        low_bits(self.width())
    }

    pub fn sign(&self) -> u128 {
        1 << (self.width - 1)
    }

    pub fn pieces(&self) -> &[Range] {
        &self.pieces[..self.count.into()]
    }

    pub fn min(&self) -> u128 {
        self.pieces[0].0
    }

    pub fn max(&self) -> u128 {
        self.pieces().last().map_or(0, |piece| piece.1)
    }

    pub fn value(&self) -> Option<u128> {
        (self.count == 1 && self.pieces[0].0 == self.pieces[0].1).then_some(self.pieces[0].0)
    }

    pub fn is_full(&self) -> bool {
        self.pieces[0] == (0, self.mask()) && self.zeros | self.ones == 0
    }

    pub fn contains(&self, bits: u128) -> bool {
        bits & self.zeros == 0 && !bits & self.ones == 0 && self.hull_within((bits, bits)).is_some()
    }

    /// The least interval around the part of the pieces that lies in `range`.
    pub fn hull_within(&self, (low, high): Range) -> Option<Range> {
        let mut inside = self.pieces().iter().filter(|piece| piece.1 >= low && piece.0 <= high && low <= high);
        let first = inside.next()?;
        Some((first.0.max(low), inside.next_back().unwrap_or(first).1.min(high)))
    }

    /// The least member from `bits` on, or else the greatest of all.
    pub fn member_near(&self, bits: u128) -> u128 {
        self.meet(&Domain::range(self.width(), bits, self.mask())).map_or(self.max(), |above| above.min())
    }

    /// Adds an interval, if it is one. The known bits stay as they are.
    pub fn add(&mut self, mut low: u128, mut high: u128) {
        if low > high {
            return;
        }
        let count = usize::from(self.count);
        let start = self.pieces().iter().take_while(|piece| piece.1.saturating_add(1) < low).count();
        let mut end = start;
        while end < count && self.pieces[end].0 <= high.saturating_add(1) {
            (low, high) = (low.min(self.pieces[end].0), high.max(self.pieces[end].1));
            end += 1;
        }
        if start == end && count == PIECES {
            let gap = |&at: &usize| self.pieces[at].0 - self.pieces[at - 1].1;
            let narrowest = (1..PIECES).min_by_key(gap).unwrap_or(1);
            self.add(self.pieces[narrowest - 1].1, self.pieces[narrowest].0);
            return self.add(low, high);
        }
        if end < count {
            self.pieces.copy_within(end..count, start + 1);
        }
        self.pieces[start] = (low, high);
        self.count = (count + 1 + start - end) as u8;
    }

    /// Adds `start` and the `span` values after it, modulo the width.
    pub fn add_wrapping(&mut self, start: u128, span: u128) {
        let mask = self.mask();
        let (low, high) = (start & mask, start.wrapping_add(span) & mask);
        if span >= mask {
            self.add(0, mask);
        } else if low <= high {
            self.add(low, high);
        } else {
            self.add(0, high);
            self.add(low, mask);
        }
    }

    pub fn join(mut self, other: &Domain) -> Domain {
        if self.count == 0 {
            return *other;
        }
        if other.count > 0 {
            other.pieces().iter().for_each(|&(low, high)| self.add(low, high));
            self.zeros &= other.zeros;
            self.ones &= other.ones;
        }
        self
    }

    /// The image of each piece, in a domain of the given width with no known bits.
    pub fn map(&self, width: u32, image: impl Fn(Range) -> Range) -> Domain {
        let mut result = Domain::empty(width);
        self.pieces().iter().map(|&piece| image(piece)).for_each(|(low, high)| result.add(low, high));
        result
    }

    /// A part of `self` that holds all common values. The ends of its pieces are members.
    pub fn meet(&self, other: &Domain) -> Result<Domain, Empty> {
        let (zeros, ones, mask) = (self.zeros | other.zeros, self.ones | other.ones, self.mask());
        if zeros & ones != 0 {
            return Err(Empty);
        }
        let mut result = Domain::empty(self.width());
        let mut spare = PIECES - self.pieces().len();
        for own in self.pieces() {
            let mut is_first = true;
            for theirs in other.pieces().iter().filter(|theirs| theirs.0 <= own.1 && own.0 <= theirs.1) {
                let low = next_matching(own.0.max(theirs.0), zeros, ones, mask);
                let high = next_matching(!own.1.min(theirs.1) & mask, ones, zeros, mask).map(|high| !high & mask);
                let Some((low, high)) = low.zip(high).filter(|(low, high)| low <= high) else { continue };
                // Where room is short a new gap is given up, so that the old ones stay.
                if is_first || spare > 0 {
                    spare -= usize::from(!is_first);
                    result.pieces[usize::from(result.count)].0 = low;
                    result.count += 1;
                }
                result.pieces[usize::from(result.count) - 1].1 = high;
                is_first = false;
            }
            spare += usize::from(is_first);
        }
        if result.count == 0 {
            return Err(Empty);
        }
        let first = result.min();
        let varying = |&(low, high): &Range| low_bits(128 - (low ^ high).leading_zeros()) | (low ^ first);
        let shared = !result.pieces().iter().map(varying).fold(0, |all, bits| all | bits);
        Ok(result.with_bits(zeros | (shared & !first), ones | (shared & first)))
    }

    pub fn keep(&mut self, allowed: &Domain) -> Result<(), Empty> {
        if !allowed.is_full() {
            *self = self.meet(allowed)?;
        }
        Ok(())
    }

    pub fn keep_bits(&mut self, zeros: u128, ones: u128) -> Result<(), Empty> {
        if ((zeros & !self.zeros) | (ones & !self.ones)) & self.mask() == 0 {
            return Ok(());
        }
        self.keep(&Domain::full(self.width()).with_bits(zeros, ones))
    }

    pub fn keep_range(&mut self, low: u128, high: u128) -> Result<(), Empty> {
        if low <= self.min() && self.max() <= high {
            return Ok(());
        }
        self.keep(&Domain::range(self.width(), low, high))
    }
}

impl PartialEq for Domain {
    fn eq(&self, other: &Domain) -> bool {
        self.zeros == other.zeros && self.ones == other.ones && self.pieces() == other.pieces()
    }
}

/// The least value from `start` on that has the known bits.
fn next_matching(start: u128, zeros: u128, ones: u128, mask: u128) -> Option<u128> {
    let wrong = (start & zeros) | (!start & ones);
    if wrong == 0 {
        return Some(start);
    }
    let raisable = !start & !zeros & mask & !low_bits(wrong.ilog2());
    let below = low_bits(raisable.trailing_zeros());
    (raisable != 0).then(|| (start & !below) | (below + 1) | (ones & below))
}
