//! Contracts and assertions in Rust, and the names in them.

use crate::tree::{Tree, execute, invalid, names, notes, place, run, subject};

#[test]
fn a_contract_belongs_to_the_function_below_it() {
    let text = r##"
//@ requires x > 1;
/// Documented.
#[inline]
/*@ requires x < 5;
    ensures \result != 3; */
pub(crate) const fn f(x: u8) -> u8 { x }
const TEXT: &str = r#"
//@ requires x == 0;"#;
fn g(x: u8) -> u8 { x }
//@ requires nothing;
struct S(u8);
//@generated
impl S {
    //@ requires self.0 < 3;
    fn get(&self) -> u8 { self.0 }
}
//@ requires x >;
fn broken(x: u8) {}
"##;
    let project = Tree::rust(&[("a.rs", text)]).load("a.rs");
    let results = [1, 2, 3, 5].map(|x| run(&project, "f", &format!("\"x\": {x}")));
    assert_eq!(results, ["rejected", "2", "contract at a.rs:6:13", "rejected"]);
    assert_eq!(run(&project, "g", r#""x": 7"#), "7");
    assert_eq!(run(&project, "S::get", r#""self": [3]"#), "rejected");
    assert_eq!(place(invalid(&project, "broken").position.as_deref()), "a.rs:18:17");
    assert_eq!(notes(&project).lines().count(), 1);
    assert!(notes(&project).contains("a.rs:11:1: this annotation belongs to no function"));
}

#[test]
fn names_mean_what_they_do_in_the_module() {
    let text = "
const LIMIT: i32 = -1;
mod a {
    pub const LIMIT: i32 = 1 << 4;
    pub const TENTH: f32 = 0.1;
    pub static TABLE: [u8; 2] = [5, 6];
    pub fn twice(x: i32) -> i32 { 2 * x }
    pub mod far { pub const ROW: [u16; 2] = [7, super::LIMIT as u16]; }
}
mod b {
    use crate::a::{LIMIT as TOP, far::*, self};
    use std::f32::consts::PI;
    const LIMIT: i32 = 3;
    #[derive(Clone, Copy)] pub enum Mode { Slow = 2, Fast = 9 }
    pub struct Gain(i32);
    impl Gain {
        const UNITY: i32 = 100;
        fn size(&self) -> i32 { self.0.abs() }
        fn probe(&self, mode: Mode) -> f32 { const OWN: u8 = 42; a::TENTH }
    }
}";
    let project = Tree::rust(&[("kit.rs", text)]).load("kit.rs");
    let check = |claim: &str| {
        let subject = subject(&project, "b::Gain::probe", &format!("ensures {claim};")).expect(claim);
        execute(&subject, r#""self": [-4], "mode": "Fast""#)
    };
    for (name, value) in [
        ("LIMIT", "3"),
        ("super::LIMIT", "-1"),
        ("crate::a::LIMIT", "16"),
        ("TOP", "16"),
        ("OWN", "42"),
        ("Self::UNITY", "100"),
        ("a::TABLE[1]", "6"),
        ("ROW[1]", "16"),
        ("a::twice(4)", "8"),
        ("self.size()", "4"),
        ("a::TENTH", "\\result"),
        ("PI", "3.1415927410125732"),
        ("mode", "Mode::Fast"),
    ] {
        assert_eq!(check(&format!("{name} == {value}")), "0.10000000149011612", "{name}");
        assert!(check(&format!("{name} != {value}")).starts_with("contract"), "{name}");
    }
    assert!(subject(&project, "b::Gain::size", "ensures OWN == 42;").is_err());
}

#[test]
fn assertions_are_checked_where_they_stand() {
    let text = "const MOST: u32 = 10;
fn total<T: Copy + Into<u32>>(items: &[T]) -> u32 {
    let mut sum = 0;
    for &item in items {
        sum += item.into();
        //@ assert sum <= MOST;
        //@ assert items.len() < 3;
    }
    /*@ assert sum
          != 7; */ 100 / sum
}
pub fn caller(a: u8, b: u8) -> u32 { total(&[a, b]) }
fn moved(v: Vec<u8>) -> usize {
    let w = v;
    //@ assert v.len() > 0;
    w.len()
}
fn misplaced(x: u8) -> u8 { x /*@ assert x > 0; */ + 1 }
fn outer(x: u8) -> u8 { misplaced(x) }
";
    let project = Tree::rust(&[("a.rs", text)]).load("a.rs");
    assert_eq!(names(&project), ["total<u8>", "caller", "moved", "misplaced", "outer"]);
    let call = |a: u8, b: u8| run(&project, "caller", &format!(r#""a": {a}, "b": {b}"#));
    assert_eq!([call(4, 6), call(5, 6), call(3, 4)], ["10", "contract at a.rs:6:20", "contract at a.rs:9:16"]);
    assert_eq!(call(0, 0), "division-by-zero at a.rs:10:20");
    assert_eq!(run(&project, "total<u8>", r#""items": [1, 1, 1]"#), "contract at a.rs:7:20");
    assert!(invalid(&project, "moved").to_string().contains("a.rs:15:5: this assertion cannot be compiled"));
    assert!(invalid(&project, "misplaced").message.contains("inside a statement"));
    assert!(subject(&project, "outer", "").unwrap().notes[0].message.contains("in `misplaced` is not checked"));
}

#[test]
fn a_foreign_function_keeps_its_contract_and_its_types() {
    let text = r#"const FULL: u32 = 4_000_000_000;
unsafe extern "C" {
    //@ ensures channel <= \result <= FULL;
    #[link_name = "adc_read"]
    safe fn sample(channel: u8) -> core::ffi::c_uint;
}
fn level() -> u32 { sample(2) }
"#;
    let project = Tree::rust(&[("a.rs", text)]).load("a.rs");
    assert_eq!(names(&project), ["level"]);
    let results = [1u32, 3_000_000_000].map(|value| run(&project, "level", &format!(r#""adc_read()": [{value}]"#)));
    assert_eq!(results, ["rejected", "3000000000"]);
}
