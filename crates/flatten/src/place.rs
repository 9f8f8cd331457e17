//! Byte offsets as congruences, after Granger (1989).

use domains::gcd;

/// Offsets stop here, far outside any object.
const FARTHEST: i128 = i64::MAX as i128;

/// The offsets `rest + stride * index`. With a stride of 0 there is one. Otherwise `0 <= rest < stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub stride: i128,
    pub rest: i128,
}

impl Place {
    pub fn new(stride: i128, rest: i128) -> Place {
        match stride.abs() {
            0 => Place { stride: 0, rest: rest.clamp(-FARTHEST, FARTHEST) },
            stride if stride > FARTHEST => Place { stride: 1, rest: 0 },
            stride => Place { stride, rest: rest.rem_euclid(stride) },
        }
    }

    pub fn at(offset: i128) -> Place {
        Place::new(0, offset)
    }

    pub fn join(self, other: Place) -> Place {
        Place::new(gcd(gcd(self.stride, other.stride), self.rest - other.rest), self.rest)
    }

    pub fn includes(self, other: Place) -> bool {
        self.join(other) == self
    }

    pub fn plus(self, other: Place) -> Place {
        Place::new(gcd(self.stride, other.stride), self.rest + other.rest)
    }

    pub fn minus(self, other: Place) -> Place {
        self.plus(other.times(-1))
    }

    pub fn times(self, factor: i128) -> Place {
        Place::new(self.stride * factor, self.rest * factor)
    }

    /// The first and the last index whose offset is from `low` to `high`, if there is any.
    pub fn indices(self, low: i128, high: i128) -> Option<(i128, i128)> {
        if self.stride == 0 {
            return (low..=high).contains(&self.rest).then_some((0, 0));
        }
        let (first, last) = (-(self.rest - low).div_euclid(self.stride), (high - self.rest).div_euclid(self.stride));
        (first <= last).then_some((first, last))
    }

    /// The offsets from `low` to `high`, unless there are more than `most`.
    pub fn few(self, low: i128, high: i128, most: i128) -> Option<Vec<i128>> {
        let (first, last) = self.indices(low, high).unwrap_or((0, -1));
        (last - first < most).then(|| (first..=last).map(|index| self.rest + self.stride * index).collect())
    }

    /// How `size` bytes here may lie to `other_size` bytes at the other place.
    pub fn overlap(self, size: i128, other: Place, other_size: i128) -> Overlap {
        let distance = self.minus(other);
        match distance.indices(1 - size, other_size - 1) {
            None => Overlap::Never,
            Some((first, last)) if first == last && size == other_size && distance.includes(Place::at(0)) => {
                Overlap::Exactly
            }
            Some(_) => Overlap::Partly,
        }
    }

    /// Whether one of these offsets may fall between two of the `size` bytes at the other place.
    pub fn cuts(self, other: Place, size: i128) -> bool {
        self.minus(other).indices(1, size - 1).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    Never,
    /// They are the same bytes, or share none.
    Exactly,
    Partly,
}
