mod f;
mod guard;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use guard::Guard;

static FLIPPED_BITS: AtomicU32 = AtomicU32::new(0);
static HOOKED: AtomicU32 = AtomicU32::new(0);

fn main() {
    let input = |k: i32| (f64::from(k % 200_001) / 1e5 - 1.0, k % 101 - 50, k % 3 == 0);
    let mut clean = Guard::new(f::blend);
    for (x, share, flip) in (0..1_000_000).map(input) {
        assert_eq!(clean.call(x, share, flip), f::blend(x, share, flip));
    }
    println!("clean {:?}", clean.counts);

    let mut faulty = Guard::new(|x, n, flip| f32::from_bits(f::blend(x, n, flip).to_bits() ^ FLIPPED_BITS.swap(0, Relaxed)));
    faulty.hook = |_, inputs, _| HOOKED.store(HOOKED.load(Relaxed) + u32::from(inputs.len() == 3), Relaxed);
    for k in 0..1000 {
        FLIPPED_BITS.store(1 << (20 + k % 6), Relaxed);
        faulty.call(f64::from(k) / 1e3, k % 50, true);
    }
    println!("faulty {:?}", faulty.counts);

    let mut odd = Guard::new(|_, _, _| f32::NAN);
    for (x, share) in [(0.5, 0), (f64::NAN, 0), (0.5, 51)] {
        odd.call(x, share, false);
    }
    println!("odd {:?}\nhooked {}", odd.counts, HOOKED.load(Relaxed));
}
