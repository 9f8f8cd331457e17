use std::convert::Infallible;

pub struct Filter { gain: u8, state: f64 }
pub struct Holder<T>(T);
#[repr(i8)]
pub enum Way { Back = -1, On = 5 }
pub enum Figure { Circle(f32), Never(Infallible), Dot }
pub enum List { End, Link(u8, Box<List>) }
#[repr(C)]
pub struct Point { x: f32, y: f32, z: f64 }

impl Filter { pub fn step(&mut self, x: f64) -> f64 { [x].map(|x| x + self.state)[0] } }
impl std::ops::Add<f32> for Filter { type Output = u8; fn add(self, _: f32) -> u8 { self.gain } }
impl From<Filter> for f64 { fn from(filter: Filter) -> f64 { filter.state } }
pub mod far { impl super::Filter { pub fn gain(&self) -> u8 { self.gain } } }
impl<T: Copy> Holder<T> { #[inline(never)] pub fn get<U>(&self, _: U) -> T { self.0 } }
#[inline(never)]
pub fn same<T>(x: T) -> T { x }
#[no_mangle]
pub fn exported(holder: Holder<i16>) -> f32 { same(holder.get(1u8).into()) }

pub fn scalars(c: char, wide: i128, way: Way, unit: (), (a, b): (u8, f32), _: bool, small: [u8; 3]) -> (bool, f64) { (a > 0, b.into()) }
pub fn pointers(r: &u8, b: Box<u8>, s: &mut [i16], t: &str, v: Vec<f32>, text: String) -> [u64; 4] { [0; 4] }
pub fn choices(o: Option<&u8>, f: Figure, r: Result<u32, Infallible>, n: Option<bool>) {}
pub fn alike(pair: (&[u8; 16], u64), copy: [u64; 2]) -> u64 { pair.1 + copy[0] }
pub fn closed(m: &std::collections::BTreeMap<u8, u8>, d: &dyn Send, p: std::ptr::NonNull<u8>, f: fn()) {}
pub fn open(r: std::ops::Range<u8>, w: std::num::Wrapping<u8>, c: std::cell::Cell<u8>) {}
pub fn recursive(list: &List) {}
#[track_caller]
pub fn tracked(x: i32) -> i32 { assert!(x > 0); x }
pub extern "C" fn foreign(p: Point, q: u8) -> f64 { p.z }
