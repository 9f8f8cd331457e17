//! Each kind of Rust signature.

use std::cell::RefCell;
use std::collections::HashMap;
use std::num::NonZeroU32;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Slow = 3,
    Fast = 10,
    Back = -1,
}

pub enum Command {
    Stop,
    Move { x: f32, fast: bool },
    Turn(i8, char),
    Say(String),
    Use(Mode),
}

pub enum List {
    End,
    Link(u8, Box<List>),
}

pub struct Filter {
    gain: f64,
    taps: [f32; 3],
    mode: Mode,
    limit: Option<u16>,
}

pub struct Tree {
    mark: bool,
    children: Vec<Tree>,
}

pub struct Meters(f64);

/// Each returns its argument.
pub mod same {
    use super::*;

    macro_rules! identities {
        ($($name:ident: $ty:ty,)*) => {$(pub fn $name(v: $ty) -> $ty { v })*};
    }

    identities! {
        flag: bool,
        letter: char,
        signed: i128,
        unsigned: u128,
        pair: (u8, f64),
        flags: (bool, bool),
        nested: ((i16, bool), [u8; 3], ()),
        matrix: [[f32; 2]; 2],
        empty: (u8, [u32; 0]),
        meters: Meters,
        filter: Filter,
        mode: Mode,
        command: Command,
        list: List,
        option: Option<f64>,
        niche: Option<Option<bool>>,
        some_mode: Option<Mode>,
        some_letter: Option<char>,
        some_wide: Option<i128>,
        some_vector: Option<Vec<u16>>,
        some_reference: Option<&'static u32>,
        some_slice: Option<&'static [u8]>,
        nonzero: Option<NonZeroU32>,
        outcome: Result<u32, Mode>,
        mixed: Result<f32, i64>,
        done: Result<(), u8>,
        certain: Result<u8, std::convert::Infallible>,
        reference: &'static f64,
        array: &'static [i8; 4],
        boxed: Box<(u8, u32)>,
        slice: &'static [(u8, f32)],
        boxed_slice: Box<[i32]>,
        vector: Vec<Option<u8>>,
        rows: Vec<Vec<u8>>,
        text: &'static str,
        string: String,
        tree: Tree,
        span: std::ops::Range<u32>,
        duration: Duration,
    }
}

/// None can fail on a valid value.
pub mod total {
    use super::*;

    pub fn letter(c: char) -> usize {
        char::from_u32(c as u32).unwrap().len_utf8()
    }

    pub fn text(s: &str) -> usize {
        s.chars().rev().filter(char::is_ascii_digit).count()
    }

    pub fn divide(n: u32, by: NonZeroU32) -> u32 {
        n / by.get()
    }

    pub fn nanoseconds(d: Duration) -> u32 {
        999_999_999 - d.subsec_nanos()
    }

    pub fn borrow(cell: &RefCell<u8>) -> u8 {
        *cell.borrow_mut()
    }

    pub fn speed(mode: &Mode) -> u8 {
        match mode {
            Mode::Slow => 1,
            Mode::Fast => 20,
            Mode::Back => 7,
        }
    }

    pub fn consume(_list: List, _command: Command, _rows: Vec<Vec<u8>>, _one: Box<f64>) {}

    pub fn is_empty(xs: Option<&[u64]>) -> bool {
        xs.is_none_or(<[u64]>::is_empty)
    }
}

impl Filter {
    pub fn apply(&self, x: f64) -> f64 {
        self.gain * x
    }

    pub fn double(&mut self) {
        self.gain *= 2.0;
    }
}

pub fn grow(v: &mut Vec<u8>, n: u8) {
    v.extend(0..n);
}

pub fn scale(xs: &mut [f64], by: &f64, last: &mut Option<f64>) {
    xs.iter_mut().for_each(|x| *x *= by);
    *last = xs.last().copied();
}

pub fn head(xs: Vec<i32>, one: Box<i32>) -> (i32, i32) {
    (xs[0], *one)
}

pub fn sum(xs: &[i32]) -> i64 {
    xs.iter().map(|&x| i64::from(x)).sum()
}

pub fn count(n: u16) -> Vec<u16> {
    (0..n).collect()
}

pub fn maybe(out: Option<&mut u8>) {
    if let Some(out) = out {
        *out = 9;
    }
}

pub fn callback(f: fn(u8) -> u8) -> u8 {
    f(1)
}

pub fn dynamic(f: &dyn Fn(u8) -> u8) -> u8 {
    f(1)
}

pub fn shared(n: std::rc::Rc<u8>) -> u8 {
    *n
}

pub fn table(map: &HashMap<u8, u8>) -> usize {
    map.len()
}
