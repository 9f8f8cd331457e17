use std::cell::{Cell, RefCell};
use std::ops::Neg;
use std::time::Duration;

#[derive(Clone, Copy)]
enum Mode { Off, On = 5 }
enum Shape { Dot, Circle(f32), Box { w: f64, r#type: Mode }, Pair(u8, i8) }
struct Filter<T> { state: T, taps: [T; 2], name: String }
struct Meters(f64);
struct Window<'a> { data: &'a mut [i16], at: Option<usize> }
static mut CALLS: u32 = 0;

fn bits_of(x: f64, y: f32) -> (u64, u32) { (x.to_bits(), y.to_bits()) }
fn extremes(a: i64, b: usize, c: i128, d: char) -> (i64, usize, i128, char) { (a, b, c, d) }
fn quotient(a: f64, b: f64) -> f64 { a / b }
fn reverse(a: &mut [f32]) -> Option<f32> { a.reverse(); a.first().copied() }
fn grow(v: &mut Vec<u8>, more: Vec<u8>, out: &mut u8) -> Vec<u8> { v.push(7); *out = 1; more }
fn shout(text: &str) -> Result<String, Mode> { if text.len() > 3 { Ok(text.to_ascii_uppercase()) } else { Err(Mode::Off) } }
fn turn(shape: Shape) -> Shape {
    match shape { Shape::Dot => Shape::Pair(1, -1), Shape::Pair(..) => Shape::Dot, other => other }
}
fn order(range: std::ops::Range<i32>, b: Box<(i32,)>) -> std::cmp::Ordering { range.start.cmp(&b.0) }
fn clear(window: Window) -> bool { window.data.fill(3); window.at.is_some() }
fn count() -> u32 { unsafe { CALLS += 1; CALLS } }
fn shorter(a: Duration, b: Duration) -> Duration { a.min(b) }
fn exchange(a: &Cell<u8>, b: &RefCell<(u8, f32)>) { b.borrow_mut().0 = a.replace(4) }
fn width<T>() -> usize { size_of::<T>() }

impl<T: Copy> Filter<T> {
    fn step(&mut self, x: T) -> T { self.taps = [x, self.taps[0]]; std::mem::replace(&mut self.state, x) }
}

impl Neg for Meters {
    type Output = Meters;
    fn neg(self) -> Meters { Meters(-self.0) }
}
