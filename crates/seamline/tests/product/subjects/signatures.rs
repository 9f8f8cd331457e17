//! Each kind of Rust signature, with a fault to find or with none.

// finds jump
//@ requires 0.0 <= v <= 1.0; continuous;
pub fn encode(v: f64) -> f64 {
    if v < 0.018 { 4.5 * v } else { 1.099 * v.powf(0.45) - 0.099 }
}

// finds nothing
//@ requires -3.0 <= x <= 3.0; continuous;
pub fn smooth(x: f64) -> f64 {
    let t = x.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

// finds bounds
//@ requires 0.0 <= x <= 4.0;
pub fn interpolate(x: f32) -> f32 {
    const TABLE: [f32; 5] = [0.0, 1.0, 4.0, 9.0, 16.0];
    let i = x as usize;
    TABLE[i] + (TABLE[i + 1] - TABLE[i]) * x.fract()
}

// finds overflow
pub fn mean(samples: &[i16]) -> Option<i16> {
    if samples.is_empty() {
        return None;
    }
    let mut sum = 0i16;
    for s in samples {
        sum += s;
    }
    Some(sum / samples.len() as i16)
}

pub struct Limits {
    pub low: f64,
    pub high: f64,
}

// finds contract
//@ requires -9.0 <= x <= 9.0 && -5.0 <= limits.low <= limits.high <= 5.0;
//@ ensures limits.low <= \result <= limits.high;
pub fn saturate(limits: &Limits, x: f64) -> f64 {
    if x > limits.high { limits.high } else if x < limits.low - 0.001 { limits.low } else { x }
}

// finds nothing
//@ requires 1 <= n <= 40 && 0.0 <= x <= 1.0;
pub fn powers(n: usize, x: f64) -> f64 {
    let terms: Vec<f64> = (0..n).map(|k| x.powi(k as i32)).collect();
    terms.iter().sum()
}

// finds nothing
//@ requires n <= 64;
pub fn fill(n: usize) -> u32 {
    let mut cells = [0u32; 64];
    for i in 0..n {
        cells[i] = 7;
    }
    cells[0]
}

// finds jump
//@ requires 0.0 <= progress <= 1.0;
pub fn fade_in(progress: f64) -> f64 {
    if progress <= 0.0 { 0.0 } else { (12.0 * (progress - 1.0)).exp2() }
}

// finds nothing
//@ requires 0.0 <= progress <= 1.0;
pub fn fade_in_fixed(progress: f64) -> f64 {
    let floor = (-12f64).exp2();
    if progress <= 0.0 { 0.0 } else { ((12.0 * (progress - 1.0)).exp2() - floor) / (1.0 - floor) }
}

// finds overflow
//@ requires 400 <= reading <= 65_000 && 1 <= travel <= 36_000;
pub fn slider_steps(reading: i32, travel: i32) -> i32 {
    (reading - 400) * travel / 64_600
}

// finds nothing
//@ requires 400 <= reading <= 65_000 && 1 <= travel <= 36_000;
pub fn slider_steps_fixed(reading: i32, travel: i32) -> i32 {
    (i64::from(reading - 400) * i64::from(travel) / 64_600) as i32
}

pub enum Command {
    Stop,
    Divide { by: u8 },
    Say(String),
}

// finds division-by-zero
pub fn obey(command: &Command) -> usize {
    match command {
        Command::Stop => 0,
        Command::Divide { by } => 100 / usize::from(*by),
        Command::Say(text) => text.len(),
    }
}

// finds nothing
//@ requires command != Command::Divide;
//@ ensures (Command::Stop == command) ==> \result == 0;
pub fn obey_some(command: &Command) -> usize {
    obey(command)
}

// finds bounds
pub fn initial(name: &str, upper: bool) -> char {
    let first = name.as_bytes()[0] as char;
    if upper { first.to_ascii_uppercase() } else { first }
}

// finds overflow
pub fn square(n: i128) -> i128 {
    n * n
}

// finds jump
//@ requires -1.0 <= point.0 <= 1.0 && -1.0 <= point.1 <= 1.0;
pub fn fold(point: (f64, f64)) -> Option<(u8, f64)> {
    Some((1, if point.0 < 0.5 { point.1 } else { point.1 + 1.0 }))
}

// finds nothing
//@ requires -1.0 <= x <= 1.0; continuous;
pub fn positive(x: f64) -> Result<f64, f64> {
    if x < 0.25 { Err(7.0) } else { Ok(x) }
}

// finds nothing
//@ requires 0.0 <= x <= 3.0; continuous;
pub fn steps(x: f64) -> Vec<f64> {
    vec![x; x as usize]
}

// finds jump
//@ requires xs.len() == 2 && \forall usize k; k < xs.len() ==> xs[k].abs() <= 1.0;
pub fn gate(xs: &mut [f32]) {
    xs.iter_mut().filter(|x| x.abs() < 0.1).for_each(|x| *x = 0.0);
}

// finds contract
//@ requires xs.len() == ys.len();
//@ ensures \result < 20;
pub fn pairs(xs: Vec<u8>, ys: Box<[u8]>) -> usize {
    (0..xs.len()).map(|k| (xs[k], ys[k])).count()
}

const TAPS: usize = 4;

pub struct Delay {
    line: [u8; TAPS],
    next: usize,
}

// finds nothing
impl Delay {
    //@ requires self.next < TAPS;
    //@ ensures \result == \old(self.line[self.next]);
    pub fn push(&mut self, x: u8) -> u8 {
        self.next += 1;
        //@ assert self.next <= self.line.len();
        std::mem::replace(&mut self.line[self.next - 1], x)
    }
}
