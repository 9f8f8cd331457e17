//! A seeded order of more numbers than fit in memory. Each prefix of it is a sample without replacement.

/// A Feistel network with cycle walking: Black and Rogaway, "Ciphers with Arbitrary Finite Domains".
pub struct Shuffle {
    count: u64,
    half_bits: u32,
    keys: [u64; 6],
}

impl Shuffle {
    pub fn new(count: u64, seed: u64) -> Shuffle {
        // Very short halves mix badly.
        let half_bits = (u64::BITS - count.leading_zeros()).div_ceil(2).max(4);
        Shuffle { count, half_bits, keys: std::array::from_fn(|round| mix(mix(seed).wrapping_add(round as u64))) }
    }

    /// For each position below the count, another number below it.
    pub fn nth(&self, position: u64) -> u64 {
        let (mask, mut number) = ((1 << self.half_bits) - 1, position);
        loop {
            let halves = (number >> self.half_bits, number & mask);
            let (high, low) = self.keys.iter().fold(halves, |(high, low), key| (low, high ^ (mix(low ^ key) & mask)));
            number = high << self.half_bits | low;
            if number < self.count {
                return number;
            }
        }
    }
}

/// One step of SplitMix64.
#[inline]
pub fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_comes_once() {
        for count in [1, 2, 255, 256, 257, 5000] {
            let shuffle = Shuffle::new(count, count);
            let mut numbers: Vec<u64> = (0..count).map(|position| shuffle.nth(position)).collect();
            numbers.sort_unstable();
            assert!(numbers.into_iter().eq(0..count));
        }
    }

    #[test]
    fn each_number_is_as_likely_to_come_first() {
        let mut firsts = [0; 10];
        (0..10_000).for_each(|seed| firsts[Shuffle::new(10, seed).nth(0) as usize] += 1);
        assert!(firsts.iter().all(|count| (880..1120).contains(count)), "{firsts:?}");
    }
}
