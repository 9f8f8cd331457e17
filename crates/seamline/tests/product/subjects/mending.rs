// Each function has one fault, which `--cfg mended` removes.

const MENDED: bool = cfg!(mended);

pub fn overflows(x: u8) -> u8 {
    if MENDED { x } else { x + 1 }
}

pub fn makes_nan(x: f32) -> (bool, f32) {
    (true, if MENDED { x.abs() } else { x }.sqrt())
}

//@ requires 0 <= x <= 4;
pub fn jumps(x: f64) -> f64 {
    if x < 2.0 || MENDED { x } else { x + 1.0 }
}

pub fn hangs(x: u8) {
    while x == 9 && !MENDED {}
}

//@ requires 0 <= x <= 1; ensures \result <= \sqrt(x);
pub fn exceeds(x: f64) -> f64 {
    if MENDED { x / 2.0 } else { 2.0 * x }
}

pub struct Counter(u8);

//@ requires counter.0 == 0;
pub fn remembers(counter: &mut Counter) {
    counter.0 += 1;
    assert!(counter.0 < 3 || MENDED);
}
