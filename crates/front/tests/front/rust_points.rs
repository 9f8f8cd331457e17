//! Which expressions of Rust are points, and that their markers change nothing.

use subject::{PointValue, Wanted};

use crate::points::{assert_unchanged, listing, marked, with_value};
use crate::tree::{Tree, execute, run};

const VARIED: &str = r#"use core::cmp::Ordering;
const K: i32 = 7;
#[derive(Clone, Copy)] struct Counter { n: i32, small: u8 }
impl Counter { fn max(&mut self, by: i32) -> i32 { self.n += by; self.n } }
const fn twice(n: i32) -> i32 { n * 2 }
fn same<T: Copy>(x: T) -> T { x }
fn fill(v: &mut [i32], with: i32) { for item in v.iter_mut() { *item = with } }
pub fn operators(n: i32, i: usize) -> i32 {
    const LOCAL: usize = 1 + 2; static S: i32 = twice(4);
    let (mut a, mut sum) = ([0; LOCAL], -128i8 as i32);
    a[i % 3] = (n >> 1) / K;
    sum -= -n + (3000000000 as u64 >> 31) as i32;
    (a[0], sum) = (sum, S);
    a[0] + sum.wrapping_add(b'a'.into())
}
fn places(n: i32) -> i32 {
    let mut c = Counter { n, small: 1 };
    let mut v = vec![n; 2];
    c.max(2); fill(&mut v, 5);
    let ref mut r = c.n; *r += 1;
    let table: &'static [i32] = &[8, 9];
    let w = &mut v; fill(w, 6); w.push(w.len() as i32);
    v.iter().map(|&x| x + table[1]).sum::<i32>() + same(c).n + same(c.small) as i32
}
fn control(n: i32, x: f64) -> Option<i32> {
    let Some(m) = n.checked_sub(1) else { return None };
    'outer: for k in 0..=m { if let 2..=3 = k && m > 9 { break 'outer } }
    match m.cmp(&3) { Ordering::Less if n != 0 => return Some(0), Ordering::Equal => {} _ => assert!(n >= 0) }
    while !(x * 1.5e-3 < 2. || false) {}
    Some(if x.sqrt() > 2.0 { 4 } else { n.checked_mul(m)? })
}
pub fn all(n: u8) -> i32 { operators(n as i32, 1) + places(n as i32) + control(n as i32, n as f64).unwrap_or(0) }
"#;

const INTEGERS: &str = "\
4: by ; self.n
6: x
7: with
10: 0 ; -128i8 as i32
11: i % 3 ; i ; 3 ; (n >> 1) / K ; n >> 1 ; n ; 1 ; K
12: -n + (30…) as i32 ; -n ; n ; (3000000…) as i32 ; 3000000000 as u64 >> 31 ; 3000000000 as u64 ; 31
13: sum ; S
14: a[0] + s….into()) ; a[0] ; 0 ; sum.wrapping_add(b'a'.into()) ; sum ; b'a'.into() ; b'a'
17: 1
19: 2 ; 5
20: 1
22: 6 ; w.len() as i32 ; w.len()
23: v.iter()…) as i32 ; v.iter()…ame(c).n ; v.iter()…:<i32>() ; x + table[1] ; x ; table[1] ; 1 ; same(c).n ; \
    same(c.small) as i32 ; same(c.small) ; c.small
26: n ; 1
27: 0 ; m ; m ; 9
28: m ; n ; 0 ; 0
30: 4 ; n.checked_mul(m)? ; n ; m
32: operator…ap_or(0) ; operator… as i32) ; operators(n as i32, 1) ; n as i32 ; n ; 1 ; places(n as i32) ; \
    n as i32 ; n ; control(…ap_or(0) ; n as i32 ; n ; n ; 0
";
const TRUTHS: &str = "\
27: m > 9
28: n != 0
29: !(x * 1.5e-3 < 2. || false) ; x * 1.5e-3 < 2. || false ; x * 1.5e-3 < 2. ; false
30: x.sqrt() > 2.0
";
const FLOATS: &str = "29: x * 1.5e-3 ; x ; 1.5e-3 ; 2.\n30: x.sqrt() ; x ; 2.0\n32: n as f64\n";

#[test]
fn points_are_the_values_that_are_used() {
    let tree = Tree::rust(&[("a.rs", VARIED)]);
    let project = tree.load("a.rs");
    let [integers, truths, floats] = [Wanted::Integers, Wanted::Booleans, Wanted::Floats].map(|wanted| {
        let found = marked(&project, "all", wanted);
        assert_unchanged(&project, "all", &found);
        assert_eq!(found.subject.notes, []);
        found
    });
    assert_eq!(tree.rustc_runs(), 3, "plain, with a call on each value, and without those that are rejected");
    assert_eq!([listing(&integers), listing(&truths), listing(&floats)], [INTEGERS, TRUTHS, FLOATS]);
    let small = integers.points.iter().find(|point| point.text == "c.small").unwrap();
    assert_eq!((small.line, small.column, small.end_column, &*small.function), (23, 69, 76, "places"));
    assert_eq!(small.value, PointValue::Integer { signed: false, bits: 8 });
    // rustc leaves out the check of a divisor that is a constant.
    assert_eq!(with_value(&integers, "K", 0, "\"n\": 1"), "division-by-zero at a.rs:11:16");
}

#[test]
fn a_crate_is_marked_in_each_module_and_fails_in_the_same_place() {
    let tree = Tree::rust(&[
        ("Cargo.toml", "[package]\nname = \"kit\"\nversion = \"0.1.0\"\nedition = \"2018\"\n"),
        (
            "src/lib.rs",
            "#![no_std]\nmod inner;\npub fn f(n: u8) -> u8 {\n    //@ assert n != 9;\n    1 + inner::g(n) }\n",
        ),
        ("src/inner.rs", "pub fn g(n: u8) -> u8 { let é = 2; é + 8 / n }\n"),
    ]);
    let project = tree.load("");
    let found = marked(&project, "f", Wanted::Integers);
    assert_eq!(listing(&found), "1: 2 ; é + 8 / n ; é ; 8 / n ; 8 ; n\n5: 1 + inner::g(n) ; 1 ; inner::g(n) ; n\n");
    for (input, ending) in [(0, "division-by-zero at inner.rs:1:42"), (9, "contract at lib.rs:4:16"), (4, "5")] {
        let input = format!("\"n\": {input}");
        assert_eq!([execute(&found.subject, &input), run(&project, "f", &input)], [ending; 2]);
    }
}
