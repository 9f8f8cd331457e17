//! The functions with no body that a flat program calls.

use ir::{Builder, EntityRef, Func, Function, Op, Signature, Type, Value};
use rustc_hash::FxHashMap;
use subject::{Primitive, Universal};

/// A flat [`Primitive`], or a marker that cleaning removes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Any,
    /// An `Any` that guesses a later one.
    Prophecy,
    Table(Vec<u128>),
    EmptyBag,
    Insert,
    Pick,
    /// `(version, index) -> version`: that of a field after a store to one element.
    Step,
    /// `(version, index, number)`: the element holds this number.
    Note,
    /// `(version, index) -> (bool, number)`: whether a note tells what the element holds, and what.
    Recall,
}

/// Functions that are to follow those of a program.
pub struct Declarations {
    first: usize,
    list: Vec<(Option<Intrinsic>, Signature)>,
    known: FxHashMap<(Intrinsic, Signature), Func>,
}

impl Declarations {
    pub fn after(universal: &Universal) -> Declarations {
        Declarations { first: universal.program.functions.len(), list: Vec::new(), known: FxHashMap::default() }
    }

    /// The id for a function that will be given a body.
    pub fn reserve(&mut self) -> Func {
        self.list.push((None, Signature::default()));
        Func::new(self.first + self.list.len() - 1)
    }

    pub fn call(
        &mut self,
        builder: &mut Builder,
        intrinsic: Intrinsic,
        arguments: &[Value],
        results: &[Type],
    ) -> Vec<Value> {
        let parameters = arguments.iter().map(|&argument| builder.type_of(argument)).collect();
        let key = (intrinsic, Signature { parameters, results: results.to_vec() });
        let callee = *self.known.entry(key).or_insert_with_key(|(intrinsic, signature)| {
            self.list.push((Some(intrinsic.clone()), signature.clone()));
            Func::new(self.first + self.list.len() - 1)
        });
        builder.push(Op::Call { callee, arguments: arguments.to_vec() }, results)
    }

    /// Adds them to the program, and gives the markers among them.
    pub fn install(self, universal: &mut Universal) -> FxHashMap<Func, Intrinsic> {
        let mut markers = FxHashMap::default();
        for (intrinsic, signature) in self.list {
            let (name, primitive) = match &intrinsic {
                Some(Intrinsic::Any) => ("any", Some(Primitive::Any)),
                Some(Intrinsic::Prophecy) => ("prophecy", Some(Primitive::Any)),
                Some(Intrinsic::Table(entries)) => ("table", Some(Primitive::Table(entries.clone()))),
                Some(Intrinsic::EmptyBag) => ("empty_bag", Some(Primitive::EmptyBag)),
                Some(Intrinsic::Insert) => ("insert", Some(Primitive::Insert)),
                Some(Intrinsic::Pick) => ("pick", Some(Primitive::Pick)),
                Some(Intrinsic::Step | Intrinsic::Note | Intrinsic::Recall) | None => ("marker", None),
            };
            let id = universal.program.functions.push(Function::new(name, signature));
            match primitive {
                Some(primitive) => drop(universal.primitives.insert(id, primitive)),
                None => markers.extend(intrinsic.map(|marker| (id, marker))),
            }
        }
        markers
    }
}
