//! A relational state: constraints over some values, and the others as forms over those (Miné, "Symbolic methods to
//! enhance the precision of numerical abstract domains", 2006).

use std::collections::BTreeMap;
use std::rc::Rc;

use domains::{Lattice, Thresholds};
use ir::{Op, Type, Value};
use rustc_hash::FxHashSet;

use crate::floats::Rounding;
use crate::linear::{Dim, Linear};
use crate::octagon::Octagon;
use crate::store::Store;
use crate::{Relational, View};

#[derive(Clone, Debug, Default)]
pub struct Relations<S> {
    pub(crate) integers: S,
    /// An integer equals its form modulo 2 to its width.
    pub(crate) forms: BTreeMap<Value, Rc<Linear>>,
    /// Dimensions that are the product of two forms, unless that wraps.
    pub(crate) products: BTreeMap<Dim, Rc<[Linear; 2]>>,
    /// The dimension of a float reads a NaN as 0, and an infinity as 2 to the 1025, which rounds to it.
    pub(crate) floats: Octagon<f64>,
    pub(crate) roundings: BTreeMap<Value, Rc<Rounding>>,
}

impl<S: Store> Relational for Relations<S> {
    fn unconstrained() -> Self {
        Relations::default()
    }

    fn define(&mut self, value: Value, view: &View) {
        if self.is_bottom() {
            return;
        }
        self.forget(value);
        match (view.outline.ty(value), view.outline.definition(value)) {
            (Type::Ptr | Type::BOOL, _) | (_, Some(Op::Const(_))) => {}
            (_, Some(&Op::Select { condition, if_true, if_false })) => {
                let constant = |arm| matches!(view.outline.definition(arm), Some(Op::Const(_)));
                if constant(if_true) && constant(if_false) {
                    return self.track(value, view);
                }
                self.choose(value, [if_true, if_false], view, |state, first| state.assume(condition, first, view));
            }
            (Type::Int(_), _) => self.define_integer(value, view),
            _ => self.define_float(value, view),
        }
    }

    fn assume(&mut self, condition: Value, truth: bool, view: &View) {
        self.assume_condition(condition, truth, view);
    }

    fn decide(&mut self, condition: Value, view: &View) -> Option<bool> {
        self.decide_condition(condition, view)
    }

    fn bounds(&mut self, value: Value, view: &View) -> domains::Value {
        let range = (view.range)(value);
        if range.as_constant().is_some() {
            return range;
        }
        let tighter = match range.ty() {
            Type::Ptr => None,
            Type::BOOL => self.decide(value, view).map(domains::Value::boolean),
            Type::Int(_) => self.integer_bounds(value, view),
            _ => self.float_bounds(value, view),
        };
        tighter.map_or(range, |tighter| range.meet(&tighter))
    }

    fn pass(&mut self, arguments: &[Value], parameters: &[Value], live: &dyn Fn(Value) -> bool, view: &View) {
        if self.is_bottom() {
            return;
        }
        let stays = |value: Value| live(value) && !parameters.contains(&value);
        for dim in self.integers.dims().into_iter().filter(|dim| stays(dim.value)) {
            self.refresh_integer(dim, view);
        }
        for dim in self.floats.dims().filter(|dim| stays(dim.value)).collect::<Vec<_>>() {
            self.refresh_float(dim, view);
        }
        let target = |parameter: Value| Dim::new(parameter, view.outline.is_unsigned(parameter)).pending(true);
        let pairs = parameters.iter().zip(arguments).filter(|pair| live(*pair.0));
        self.assign(pairs.map(|(&parameter, &argument)| (target(parameter), argument)).collect(), view);

        let is_reassigned = |dim: Dim| parameters.contains(&dim.value);
        self.forms.retain(|&value, form| stays(value) && !form.dims().any(is_reassigned));
        self.roundings.retain(|&value, rounding| stays(value) && !rounding.dims().any(is_reassigned));
        let mut needed: FxHashSet<Dim> = self.forms.values().flat_map(|form| form.dims()).collect();
        needed.extend(self.roundings.values().flat_map(|rounding| rounding.dims()));
        self.products.retain(|dim, factors| {
            let is_kept = |dim: Dim| stays(dim.value) || needed.contains(&dim);
            let dims = || factors.iter().flat_map(Linear::dims);
            // The size of a matrix outlives the product that gave it.
            (is_kept(*dim) || dims().all(is_kept)) && !dims().any(is_reassigned)
        });
        needed.extend(self.products.keys());
        needed.extend(self.products.values().flat_map(|factors| factors.iter().flat_map(Linear::dims)));
        let companions = self.integers.companions(&|dim| stays(dim.value) || needed.contains(&dim));
        needed.extend(companions.into_iter().filter(|&dim| !is_reassigned(dim)));
        self.retain(&|dim| dim.pending || needed.contains(&dim) || stays(dim.value));
        self.integers.settle();
        self.floats.settle();
    }

    fn export(&self, values: &[Value], view: &View) -> Self {
        let mut summary = self.clone();
        let position =
            |(index, &value): (usize, &Value)| (Dim::position(index, view.outline.is_unsigned(value)), value);
        summary.assign(values.iter().enumerate().map(position).collect(), view);
        summary.retain(&|dim| dim.pending);
        Relations { integers: summary.integers, floats: summary.floats, ..Relations::default() }
    }

    fn import(&mut self, summary: &Self, values: &[Value], view: &View) {
        if summary.is_bottom() {
            return self.floats.clear();
        }
        let value_at = |dim: Dim| values.get(ir::EntityRef::index(dim.value)).copied();
        for constraint in summary.integers.constraints() {
            if let Some(form) = constraint.substitute(|dim| Some(self.read(value_at(dim)?, dim.unsigned, view))) {
                self.require(&form, view);
            }
        }
        self.import_floats(&summary.floats, value_at, view);
    }
}

impl<S: Store> Relations<S> {
    /// Defines a value as one of two. `assume` is told whether it is the first.
    pub(crate) fn choose(&mut self, value: Value, arms: [Value; 2], view: &View, assume: impl Fn(&mut Self, bool)) {
        let [first, second] = [0, 1].map(|index| {
            let mut case = self.clone();
            assume(&mut case, index == 0);
            if !case.is_bottom() {
                case.assign(vec![(Dim::new(value, view.outline.is_unsigned(value)), arms[index])], view);
            }
            case
        });
        *self = first.join(&second);
    }

    /// Gives new dimensions the values of old ones, all at once.
    fn assign(&mut self, pairs: Vec<(Dim, Value)>, view: &View) {
        let of_type =
            |wanted: fn(Type) -> bool| pairs.iter().copied().filter(move |pair| wanted(view.outline.ty(pair.1)));
        self.assign_integers(of_type(|ty| ty.is_int() && ty != Type::BOOL).collect(), view);
        self.assign_floats(of_type(Type::is_float).collect(), view);
    }

    /// Copies a value's range, so that a join can tell how it moves with others.
    pub(crate) fn track(&mut self, value: Value, view: &View) {
        if view.outline.ty(value).is_float() {
            self.refresh_float(Dim::new(value, false), view);
        } else {
            self.refresh_integer(Dim::new(value, view.outline.is_unsigned(value)), view);
        }
    }

    /// Drops what is known of a value from an earlier round of a loop.
    fn forget(&mut self, value: Value) {
        self.forms.remove(&value);
        self.roundings.remove(&value);
        let tracked = |dim: Dim| self.integers.limits(dim).is_some() || self.floats.tracks(dim);
        if tracked(Dim::new(value, false)) || tracked(Dim::new(value, true)) {
            self.forms.retain(|_, form| form.dims().all(|dim| dim.value != value));
            self.roundings.retain(|_, rounding| rounding.dims().all(|dim| dim.value != value));
            self.products.retain(|dim, factors| {
                factors.iter().flat_map(Linear::dims).chain([*dim]).all(|dim| dim.value != value)
            });
            self.retain(&|dim| dim.value != value);
        }
    }

    fn retain(&mut self, keep: &dyn Fn(Dim) -> bool) {
        self.integers.retain(keep);
        self.floats.retain(keep);
    }

    /// An upper bound of both, given those of their stores.
    fn cover(&self, other: &Self, stores: impl FnOnce() -> (S, Octagon<f64>)) -> Self {
        if self.is_bottom() || other.is_bottom() {
            return if self.is_bottom() { other.clone() } else { self.clone() };
        }
        let (integers, floats) = stores();
        Relations {
            integers,
            floats,
            forms: shared(&self.forms, &other.forms),
            products: shared(&self.products, &other.products),
            roundings: shared(&self.roundings, &other.roundings),
        }
    }
}

impl<S: Store> Lattice for Relations<S> {
    fn is_bottom(&self) -> bool {
        self.integers.is_bottom() || self.floats.is_bottom()
    }

    fn leq(&self, other: &Self) -> bool {
        self.is_bottom()
            || has_all(&self.forms, &other.forms)
                && has_all(&self.products, &other.products)
                && has_all(&self.roundings, &other.roundings)
                && self.floats.leq(&other.floats)
                && self.integers.leq(&other.integers)
    }

    fn join(&self, other: &Self) -> Self {
        self.cover(other, || (self.integers.join(&other.integers), self.floats.join(&other.floats)))
    }

    fn meet(&self, other: &Self) -> Self {
        Relations {
            integers: self.integers.meet(&other.integers),
            floats: self.floats.meet(&other.floats),
            forms: other.forms.clone().into_iter().chain(self.forms.clone()).collect(),
            products: other.products.clone().into_iter().chain(self.products.clone()).collect(),
            roundings: other.roundings.clone().into_iter().chain(self.roundings.clone()).collect(),
        }
    }

    fn widen(&self, newer: &Self, thresholds: &Thresholds) -> Self {
        self.cover(newer, || {
            (self.integers.widen(&newer.integers, thresholds), self.floats.widen(&newer.floats, thresholds))
        })
    }
}

fn shared<K: Ord + Copy, T: PartialEq>(a: &BTreeMap<K, Rc<T>>, b: &BTreeMap<K, Rc<T>>) -> BTreeMap<K, Rc<T>> {
    a.iter().filter(|(key, own)| b.get(key) == Some(own)).map(|(&key, own)| (key, own.clone())).collect()
}

fn has_all<K: Ord, T: PartialEq>(whole: &BTreeMap<K, T>, part: &BTreeMap<K, T>) -> bool {
    part.iter().all(|(key, entry)| whole.get(key) == Some(entry))
}
