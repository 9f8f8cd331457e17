use std::cell::RefCell;
use std::collections::{BTreeMap, BinaryHeap, HashMap, VecDeque};
use std::sync::{LazyLock, Mutex, OnceLock};

fn numbers(n: u64, mut seed: u64) -> Vec<u64> {
    let mut next = || {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        seed >> 57
    };
    (0..n).map(|_| next()).collect()
}

fn digest(items: impl IntoIterator<Item = u64>) -> u64 {
    items.into_iter().fold(17, |hash, item| (hash ^ item).wrapping_mul(0x100000001b3).rotate_left(5))
}

pub fn vectors(n: u64, seed: u64) -> u64 {
    let mut v = numbers(n, seed);
    v.push(3);
    v.extend([9, 9, 1]);
    v.insert(1, 4);
    v.rotate_left(2);
    v.retain(|&x| x != 7);
    v.sort();
    v.dedup();
    v.remove(0);
    let mut bytes = Vec::new();
    v.drain(..1).chain(0..n).for_each(|x| bytes.push(x as u8));
    let place = v.binary_search(&9).unwrap_or_else(|at| at) as u64;
    digest(v.into_iter().chain(bytes.iter().map(|&x| x.into())).chain([place, bytes.contains(&40).into()]))
}

pub fn sorted_floats(n: u64, seed: u64) -> u64 {
    let mut v: Vec<f64> = numbers(n, seed).iter().map(|&x| x as f64 / 3.0 - 9.0).collect();
    v.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap());
    let steps = v.windows(2).map(|w| w[1] - w[0]).fold(0.0, f64::max);
    digest(v.chunks(3).map(|chunk| chunk.iter().sum::<f64>().to_bits()).chain([steps.to_bits()]))
}

pub fn collections(n: u64, seed: u64) -> u64 {
    let (mut queue, mut counts, mut tree) = (VecDeque::new(), HashMap::new(), BTreeMap::new());
    for x in numbers(n, seed) {
        if x % 2 == 0 { queue.push_back(x as u8) } else { queue.push_front(x as u8) }
        *counts.entry(x).or_insert(0u64) += 1;
        tree.insert(x, queue.len() as u64);
    }
    let heap: BinaryHeap<u64> = counts.values().copied().collect();
    digest(queue.into_iter().map(u64::from).chain(tree.into_values()).chain(heap.into_sorted_vec()))
}

pub fn text(n: u64, seed: u64) -> u64 {
    let mut s = String::from(" \u{2003}é");
    numbers(n, seed).into_iter().for_each(|x| s.push((b'a' + x as u8 % 26) as char));
    let mut copies = Vec::new();
    (0..5).for_each(|_| copies.push(s.clone()));
    let places = [s.find('q').unwrap_or(99), s.rfind('c').unwrap_or(99), s.chars().count(), s.trim().len()];
    let facts = [copies[4] == s, s.trim() < "ém", String::new().clone().is_empty(), "-12".parse() == Ok(-12)];
    digest(places.map(|x| x as u64).into_iter().chain(facts.map(u64::from)))
}

pub fn utf8(n: u64, seed: u64) -> u64 {
    const EDGES: [u8; 16] = [0x41, 0x80, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xe0, 0xe1, 0xed, 0xf0, 0xf4, 0xf5];
    let bytes: Vec<u8> = numbers(n * 9, seed).into_iter().map(|x| EDGES[x as usize % 16]).collect();
    digest(bytes.windows(4).map(|window| match std::str::from_utf8(window) {
        Ok(text) => text.len() as u64,
        Err(error) => (9 + error.valid_up_to() * 9 + error.error_len().unwrap_or(7)) as u64,
    }))
}

pub fn integers(n: u64, seed: u64) -> u64 {
    let (a, wide) = (seed as i32, u128::from(seed) * u128::from(n + 1));
    let small = [a.saturating_mul(3), a.rem_euclid(7), a.clamp(-9, 9), a.signum(), a.cmp(&5) as i32, a.saturating_sub(9)];
    let large = [n.pow(3), seed.isqrt(), (n + 1).ilog10().into(), n.next_power_of_two(), seed.abs_diff(n), n.div_ceil(4)];
    let quotients = [(wide / 7 >> 3) as u64, (-(wide as i128) % 1000) as u64, (wide as f64).to_bits()];
    digest(small.map(|x| x as u64).into_iter().chain(large).chain(quotients).chain(seed.checked_mul(n)))
}

pub fn floats(n: u64, seed: u64) -> u64 {
    let x = std::hint::black_box(seed as i16 as f64 / 7.0);
    let exact = [x.abs(), x.signum(), x % 1.5, x.fract(), x.round(), x.clamp(-2.0, 3.0), x.min(1.0), x.rem_euclid(2.0)];
    let rounded = [x.powi(n as i32 - 9), x.mul_add(x, 0.1), x.abs().powf(0.3), x.sin(), x.atan2(2.0), x.to_radians()];
    let casts = [x as u8 as u64, x as i8 as u64, (x * 1e30) as i128 as u64, (x as f32).powi(5).to_bits().into()];
    digest(exact.into_iter().chain(rounded).map(f64::to_bits).chain(casts))
}

trait Gain {
    fn apply(&self, x: u64) -> u64;
}

#[derive(Debug)]
enum Stage {
    Add(u8),
    Scale { by: u32 },
    Pass,
}

impl Gain for Stage {
    fn apply(&self, x: u64) -> u64 {
        match self {
            Stage::Add(a) => x + u64::from(*a),
            Stage::Scale { by } => x * u64::from(*by),
            Stage::Pass => x,
        }
    }
}

pub fn dispatch(n: u64, seed: u64) -> u64 {
    let stages: Vec<Box<dyn Gain>> = vec![Box::new(Stage::Add(seed as u8)), Box::new(Stage::Scale { by: 3 }), Box::new(Stage::Pass)];
    let finish: Box<dyn Fn(u64) -> u64> = Box::new(move |x| x ^ seed);
    let shared = std::rc::Rc::new(RefCell::new(n));
    stages.iter().for_each(|stage| drop(shared.replace_with(|x| stage.apply(*x))));
    println!("{:?} {n:5}", Stage::Pass);
    let total = dbg!(*shared.borrow());
    finish(total) ^ u8::try_from(n * 9).ok().filter(|x| x % 2 == 0).map_or(1, u64::from)
}

pub fn errors(n: u64, _: u64) -> u64 {
    fn boxed(n: u64) -> Result<u64, Box<dyn std::error::Error>> {
        if n == 2 { Err("two".into()) } else { Ok(u8::try_from(n * 9)?.into()) }
    }
    boxed(n).unwrap_or(1)
}

pub fn empty(n: u64, _: u64) -> u64 {
    let (none, units): (Vec<f64>, _) = (Vec::new(), vec![(); n as usize]);
    (none.to_vec().iter().count() + units.iter().map(|_| 2).sum::<usize>()) as u64
}

pub fn statics(n: u64, _: u64) -> u64 {
    static SQUARES: LazyLock<Vec<u64>> = LazyLock::new(|| (0..9).map(|x| x * x).collect());
    static ONCE: OnceLock<u64> = OnceLock::new();
    static LOCKED: Mutex<u64> = Mutex::new(3);
    thread_local!(static LOCAL: RefCell<Vec<u64>> = RefCell::new(vec![5]));
    let once = ONCE.get_or_init(|| 7) + ONCE.get_or_init(|| 8);
    SQUARES[n as usize % 9] + SQUARES[2] + once + *LOCKED.lock().unwrap() + LOCAL.with_borrow(|v| v[0])
}

pub fn assembly(n: u64, seed: u64) -> u64 {
    let mut x = seed as f64 + n as f64;
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("sqrtsd {x}, {x}", x = inout(xmm_reg) x);
        let has_sse2 = std::arch::x86_64::__cpuid(1).edx >> 26 & 1;
        x += f64::from(has_sse2);
        if cfg!(not(native)) || is_x86_feature_detected!("fma") {
            std::arch::asm!("vfmadd213sd {x}, {y}, {z}", x = inout(xmm_reg) x, y = in(xmm_reg) 0.1, z = in(xmm_reg) 3.0);
        } else {
            x = x.mul_add(0.1, 3.0);
        }
    }
    x.to_bits()
}

#[cfg(native)]
fn main() {
    macro_rules! print_calls {
        ($($function:ident)*) => {$(
            for n in [0, 1, 2, 7, 21, 90] {
                for seed in [0, n * 0x0123_4567_89ab_cdef, u64::MAX - n] {
                    println!("= {} {n} {seed} {}", stringify!($function), $function(n, seed));
                }
            }
        )*};
    }
    print_calls!(vectors sorted_floats collections text utf8 integers floats dispatch errors empty statics assembly);
}
