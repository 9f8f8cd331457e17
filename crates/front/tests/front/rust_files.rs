//! Rust files that are in no package: which functions are subjects, and by what names.

use crate::rust_tree::skipped;
use crate::tree::{COMPILERS, Tree, names, place, run};

const KINDS: &str = "#![deny(warnings)]
mod gamma;
#[derive(Clone, Debug, PartialEq)] pub struct Filter { level: u8 }
impl Filter { #[inline(always)] fn step(&self) -> u8 { self.level + 1 } }
impl Iterator for Filter { type Item = u8; #[inline] fn next(&mut self) -> Option<u8> { None } }
impl std::ops::Mul<u8> for Filter { type Output = u8; fn mul(self, by: u8) -> u8 { self.level * by } }
impl std::ops::Mul for Filter { type Output = u8; fn mul(self, by: Filter) -> u8 { self.level ^ by.level } }
trait Gain { fn gain(&self) -> u8 { 3 } }
impl Gain for Filter {}
macro_rules! doubler { ($name:ident, $ty:ty) => { fn $name(x: $ty) -> $ty { [x].map(|x| x + x)[0] } } }
doubler!(double_byte, u8);
doubler!(double_word, u16);
#[unsafe(no_mangle)]
pub extern \"C\" fn
    exported(x: u8) -> u8 { debug_assert!(x > 0); x }
fn main() { fn nested() {} }
#[cfg(test)] mod tests { fn helper<T>() {} #[test] fn it() {} }
thread_local!(static COUNT: u8 = 0);
";

#[test]
fn every_written_function_is_a_subject() {
    let gamma = "pub fn ln(x: u8) -> u8 { deep::half(x) }\n#[path = \"other place.rs\"] mod deep;";
    let deep = "\u{feff}//@ requires x < 9;\r\npub fn half(x: u8) -> u8 {\r\n    8 / x\r\n}\r\n";
    let tree = Tree::rust(&[("my-kit.rs", KINDS), ("gamma.rs", gamma), ("other place.rs", deep)]);
    let project = tree.load("my-kit.rs");
    let expected = "gamma::ln, Filter::step, Filter::next, <Filter as Mul<u8>>::mul, <Filter as Mul>::mul, \
                    Filter::gain, double_byte, double_word, exported, main::nested, gamma::deep::half";
    assert_eq!(names(&project).join(", "), expected);
    assert_eq!(run(&project, "Filter::step", r#""self": {"level": 255}"#), "overflow at my-kit.rs:4:56");
    assert_eq!(run(&project, "double_word", r#""x": 300"#), "600");
    assert_eq!(run(&project, "exported", r#""x": 0"#), "contract at my-kit.rs:15:29");
    assert_eq!(run(&project, "gamma::ln", r#""x": 0"#), "division-by-zero at other place.rs:3:5");
    assert_eq!(run(&project, "gamma::deep::half", r#""x": 9"#), "rejected");
    let together = tree.try_load(&["gamma.rs", "my-kit.rs"], &[]).unwrap();
    assert_eq!(names(&together), names(&project));
}

const GENERICS: &str = "//@ requires x >= low;
fn above<T: std::ops::Sub<Output = T>>(x: T, low: T) -> T { x - low }
pub fn user(x: f32) -> f32 { above(x, 1.0) }
mod ring {
    struct Ring<T, const N: usize>([T; N]);
    impl<T: Copy, const N: usize> Ring<T, N> { fn last<U: From<T>>(&self) -> U { self.0[N - 1].into() } }
    impl<T: Copy> core::ops::Neg for Ring<T, 2> { type Output = T; fn neg(self) -> T { self.0[1] } }
}
fn widen(scale: u8, x: &(impl Into<f64> + Copy)) -> f64 { (*x).into() * f64::from(scale) }
trait Sized2: Copy { fn size(self) -> usize { size_of::<Self>() } }
impl<T: Copy> Sized2 for T {}
";

#[test]
fn generics_are_tested_at_the_instances_that_are_used_or_named() {
    let tree = Tree::rust(&[("a.rs", GENERICS)]);
    let project = tree.load("a.rs");
    let listed = ["above<f32>", "user", "ring::Ring::last", "ring::Ring::neg", "widen", "Sized2::size"];
    assert_eq!(names(&project), listed);
    assert!(skipped(&project, "ring::Ring::last").contains("-f 'ring::Ring::last<T, N, U>'"));
    assert!(skipped(&project, "widen").contains("-f 'widen<TYPE>'"));

    let wanted = ["above::<u8>", "ring::Ring::last<u8, 2, i32>", "ring::Ring::<i8, 2>::neg", "widen<u16>", "no<u8>"];
    let project = tree.load_instances("a.rs", &[&wanted[..], &["Sized2::size<u32>"]].concat()).unwrap();
    assert_eq!(run(&project, "above<u8>", r#""x": 5, "low": 2"#), "3");
    assert_eq!(run(&project, "above<u8>", r#""x": 1, "low": 2"#), "rejected");
    assert_eq!(run(&project, "above<f32>", r#""x": 1, "low": 2"#), "rejected");
    assert_eq!(run(&project, "ring::Ring::last<u8, 2, i32>", r#""self": [[1, 200]]"#), "200");
    assert_eq!(run(&project, "ring::Ring<i8, 2>::neg", r#""self": [[1, -2]]"#), "-2");
    assert_eq!(run(&project, "widen<u16>", r#""scale": 2, "x": [300]"#), "600.0");
    assert_eq!(run(&project, "Sized2::size<u32>", r#""self": 1"#), "4");

    let error = |instance| tree.load_instances("a.rs", &[instance]).err().unwrap().to_string();
    assert!(error("above<bool>").contains("`above<bool>` cannot be compiled: cannot subtract"));
    assert!(error("above<u8, u8>").contains("the form is `above<T>`"));
}

#[test]
fn every_listed_name_can_be_asked_for_again() {
    let text = "fn apply(x: u8, f: impl Fn(u8) -> u8) -> u8 { f(x) }
mod a { pub struct Q(pub u8); pub fn keep<T>(x: T) -> T { x } }
pub fn user() -> u8 { apply(a::keep(a::Q(1)).0, |x| x + 1) }
trait Scale<T> { fn scale(self) -> T; }
impl<T, X: Into<T>> Scale<T> for X { fn scale(self) -> T { self.into() } }";
    let tree = Tree::rust(&[("kit.rs", text)]);
    let project = tree.load("kit.rs");
    assert_eq!(names(&project), ["apply<user::{closure_env#0}>", "a::keep<a::Q>", "user", "Scale::scale"]);
    assert_eq!(names(&tree.load_instances("kit.rs", &names(&project)).unwrap()), names(&project));
    let project = tree.load_instances("kit.rs", &["Scale::scale<f32, u8>"]).unwrap();
    assert_eq!(run(&project, "Scale::scale<f32, u8>", r#""self": 3"#), "3.0");
}

#[test]
fn the_newest_edition_that_compiles_is_taken() {
    let bare = "#![no_std]\n#[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }\n\
                #[no_mangle] fn gen(x: u8) -> u8 { x }\n#[cfg(extra)] fn more() {}";
    let tree = Tree::rust(&[("core.rs", bare), ("old.rs", "fn dyn(async: u8) -> u8 { async }")]);
    assert_eq!(names(&tree.load("core.rs")), ["gen"]);
    assert_eq!(names(&tree.try_load(&["core.rs"], &["--cfg", "extra"]).unwrap()), ["gen", "more"]);
    assert_eq!(run(&tree.load("old.rs"), "dyn", r#""async": 4"#), "4");
    assert!(tree.try_load(&["old.rs"], &["--edition=2021"]).is_err());
}

#[test]
fn errors_say_where_and_what_to_do() {
    let wrong = "const K: u8 = 1; fn é() -> u8 {\n//@ assert K > 0;\n    let é = 1; assert!(missing); é }";
    let mut tree = Tree::rust(&[("a.rs", "mod b;"), ("b.rs", wrong), ("c.rs", "fn f() {}")]);
    let error = tree.error("a.rs");
    assert_eq!(error.position.as_ref().unwrap().path, tree.root.join("b.rs"));
    assert_eq!(place(error.position.as_deref()), "b.rs:3:25");
    assert!(error.message.contains("cannot find value `missing`"), "{error}");
    assert!(tree.error("absent.rs").message.contains("cannot read"));
    assert!(tree.try_load(&["c.rs"], &["--frobnicate"]).err().unwrap().message.contains("frobnicate"));
    tree.environment.rustc = Some("no-such-rustc".into());
    assert!(tree.error("c.rs").to_string().contains("rustup.rs"));
}

#[test]
fn only_a_change_compiles_again() {
    let text = "fn f() -> u8 {\n//@ assert gone > 0;\ninclude!(\"value.in\") }\nfn g() -> u8 { f() }";
    let tree = Tree::rust(&[("a.rs", text), ("value.in", "1")]);
    let before = tree.snapshot();
    assert_eq!(run(&tree.load("a.rs"), "g", ""), "1");
    assert!(tree.rustc_runs() > 0);
    assert_eq!(run(&tree.load("a.rs"), "g", ""), "1");
    assert_eq!((tree.rustc_runs(), tree.snapshot()), (0, before));
    tree.write("value.in", "2");
    assert_eq!(run(&tree.load("a.rs"), "g", ""), "2");
}

#[test]
fn arithmetic_wraps_only_on_request() {
    let tree = Tree::rust(&[("a.rs", "fn f(x: u8) -> u8 { x + 2 }")]);
    let result = |flags| run(&tree.try_load(&["a.rs"], flags).unwrap(), "f", r#""x": 255"#);
    assert_eq!([result(&["-O"]), result(&["-C", "overflow-checks=off"])], ["overflow at a.rs:1:21", "1"]);
}

#[test]
fn c_and_rust_go_together() {
    let mut tree = Tree::rust(&[("a.rs", "#[cfg(on)] fn f() -> u8 { 1 }"), ("b.c", "int g(void) { return K; }")]);
    tree.environment.clang = Some(COMPILERS[0].path.clone());
    let project = tree.try_load(&["a.rs", "b.c"], &["-DK=2", "--cfg", "on"]).unwrap();
    assert_eq!([run(&project, "f", ""), run(&project, "g", "")], ["1", "2"]);
}
