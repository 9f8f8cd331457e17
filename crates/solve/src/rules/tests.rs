//! Random small formulas against enumeration. After each assumption, all that the store says must be true in every model
//! that is left, and each rule of the table must have had its share in that.

use crate::{Answer, Array, ArrayNode, Model, Node, RULES, Solver, Term};
use domains::patterns::order::{EQUAL, GREATER, LESS, UNORDERED, relation_of};
use domains::samples::{Random, binary_ops, predicate, random, sample};
use ir::{BinaryOp, Conversion, Order, OverflowOp, Type, UnaryOp};
use rand::Rng;
use rand::seq::IndexedRandom;
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq)]
enum Theory {
    Orders(Type),
    Arithmetic(Type),
    Arrays,
}

struct Trial {
    solver: Solver,
    random: Random,
    theory: Theory,
    ty: Type,
    pool: Vec<Term>,
    arrays: Vec<Array>,
}

impl Trial {
    /// With all models: all there are for integers, and those of special values for floats.
    fn new(theory: Theory, seed: u64) -> (Trial, Vec<Model>) {
        let (mut solver, random) = (Solver::new(seed), random(seed));
        let ty = if let Theory::Orders(ty) | Theory::Arithmetic(ty) = theory { ty } else { Type::BOOL };
        let pool: Vec<Term> = (0..if ty == Type::Int(4) { 2 } else { 3 }).map(|_| solver.terms.unknown(ty)).collect();
        let floats = [0.0, -0.0, 1.0, -1.0, 1e300, f64::NEG_INFINITY, f64::NAN].map(|x| ty.float_bits(x));
        let values =
            if ty.is_float() { [&floats[..], &[1, floats[2] + 1]].concat() } else { (0..=ty.mask()).collect() };
        let mut models = vec![Model::default()];
        let mut vary = |set: &dyn Fn(&mut Model, u128)| {
            models = values
                .iter()
                .flat_map(|&bits| models.iter().cloned().map(move |model| (model, bits)))
                .map(|(mut model, bits)| {
                    set(&mut model, bits);
                    model
                })
                .collect();
        };
        pool.iter().for_each(|&unknown| vary(&|model, bits| model.set(unknown, bits)));
        let mut arrays = Vec::new();
        if theory == Theory::Arrays {
            arrays = vec![solver.terms.unknown_array(ty), solver.terms.unknown_array(ty)];
            for (array, index) in arrays.iter().flat_map(|&array| [(array, 0), (array, 1)]) {
                vary(&|model, bits| model.set_element(array, index, bits));
            }
            arrays.extend([[1].into(), [0, 1].into()].map(|table| solver.terms.array(ArrayNode::Table(table), ty)));
        }
        (Trial { solver, random, theory, ty, pool, arrays }, models)
    }

    fn any(&mut self) -> Term {
        if self.random.random_ratio(1, 8) { self.constant() } else { *self.pool.choose(&mut self.random).unwrap() }
    }

    fn constant(&mut self) -> Term {
        self.solver.terms.constant(self.ty, sample(&mut self.random, self.ty))
    }

    fn term(&mut self, node: Node) -> Term {
        self.solver.terms.term(node, self.ty)
    }

    fn index(&mut self) -> Term {
        let bit = self.any();
        self.solver.terms.term(Node::Convert(Conversion::ZeroExtend, bit), Type::I64)
    }

    fn array(&mut self) -> Array {
        *self.arrays.choose(&mut self.random).unwrap()
    }

    /// Adds an expression, often in a shape that some rule is waiting for.
    fn grow(&mut self) {
        use BinaryOp::*;
        let (a, b, ty) = (self.any(), self.any(), self.ty);
        let [first, second] = [(); 2].map(|()| *[Add, Sub, Sub, Xor].choose(&mut self.random).unwrap());
        let node = match (self.theory, self.random.random_range(0..8)) {
            (Theory::Orders(_), _) => return,
            (Theory::Arrays, shape @ 0..3) => {
                let node = match shape {
                    0 => ArrayNode::Select(a, self.array(), self.array()),
                    _ => ArrayNode::Write { before: self.array(), index: self.index(), value: a },
                };
                return self.arrays.push(self.solver.terms.array(node, ty));
            }
            (Theory::Arrays, _) => Node::Read(self.array(), self.index()),
            (_, 0) => Node::Select(self.condition(), a, b),
            (_, 1 | 2) if ty.is_float() => {
                let ops = [UnaryOp::FNeg, UnaryOp::FAbs, UnaryOp::Sqrt, UnaryOp::Floor];
                Node::Unary(*ops.choose(&mut self.random).unwrap(), a)
            }
            (_, 1) => Node::Binary(second, self.term(Node::Binary(first, a, b)), b),
            (_, 2) => {
                let (c, d) = (self.constant(), self.constant());
                Node::Binary(second, self.term(Node::Binary(first, a, c)), d)
            }
            (_, 3) if !ty.is_float() => Node::Convert(Conversion::Truncate, self.extended(a)),
            (_, 4) if !ty.is_float() => Node::Binary(first, a, b),
            _ => Node::Binary(*binary_ops(ty).choose(&mut self.random).unwrap(), a, b),
        };
        let term = self.term(node);
        self.pool.push(term);
    }

    fn extended(&mut self, term: Term) -> Term {
        let (conversion, ty) = match (self.ty.is_float(), self.random.random()) {
            (true, _) => (Conversion::FloatResize, Type::F64),
            (_, true) => (Conversion::ZeroExtend, Type::I8),
            (_, false) => (Conversion::SignExtend, Type::I8),
        };
        self.solver.terms.term(Node::Convert(conversion, term), ty)
    }

    fn condition(&mut self) -> Term {
        use OverflowOp::*;
        let (a, b, predicate) = (self.any(), self.any(), predicate(&mut self.random, self.ty));
        let node = match self.random.random_range(0..10) {
            0 => Node::Compare(predicate, self.extended(a), self.extended(b)),
            1 => {
                let op = *[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor].choose(&mut self.random).unwrap();
                Node::Binary(op, self.condition(), self.condition())
            }
            2 | 3 if self.ty.is_int() && self.theory == Theory::Arithmetic(self.ty) => {
                let op = *[SAdd, UAdd, SSub, SSub, USub, SMul, UMul].choose(&mut self.random).unwrap();
                let overflows = self.solver.terms.term(Node::Overflows(op, a, b), Type::BOOL);
                Node::Binary(BinaryOp::Xor, overflows, self.solver.terms.constant(Type::BOOL, 1))
            }
            _ => Node::Compare(predicate, a, b),
        };
        self.solver.terms.term(node, Type::BOOL)
    }

    /// Assumes something, and keeps the models of it.
    fn step(&mut self, models: &mut Vec<Model>) {
        (0..3).for_each(|_| self.grow());
        let kind = self.random.random_range(0..8);
        let outcome = if kind == 0 {
            let (a, b) = (self.any(), self.any());
            models.retain(|model| model.value(&self.solver.terms, a) == model.value(&self.solver.terms, b));
            self.solver.equate(a, b)
        } else if kind < 4 && self.theory == Theory::Orders(self.ty) {
            // Told directly, since a comparison that the store can decide never reaches the rules of order.
            let (a, b, predicate) = (self.any(), self.any(), predicate(&mut self.random, self.ty));
            let condition = self.solver.terms.term(Node::Compare(predicate, a, b), Type::BOOL);
            models.retain(|model| model.value(&self.solver.terms, condition) == 1);
            let told = self.solver.change(|solver| {
                let (a, b) = (solver.enter(a), solver.enter(b));
                solver.store.tell(predicate.order, a, b, relation_of(predicate));
                Ok(())
            });
            told.and_then(|()| self.solver.assume(condition))
        } else if kind < 3 && self.theory == Theory::Arrays {
            let (a, b) = (self.array(), self.array());
            models.retain(|model| {
                let mut evaluator = model.evaluator(&self.solver.terms);
                (0..2).all(|at| evaluator.element_at(a, at) == evaluator.element_at(b, at))
            });
            self.solver.equate_arrays(a, b)
        } else {
            let condition = self.condition();
            models.retain(|model| model.value(&self.solver.terms, condition) == 1);
            self.solver.assume(condition)
        };
        assert!(outcome.is_ok() || models.is_empty(), "a false conflict: {outcome:?}\n{:?}", self.solver.terms);
        let asked = self.any();
        self.solver.known(asked);
    }

    fn check_store(&mut self, models: &[Model]) {
        let conditions = self.solver.assumptions();
        let (store, terms) = (&self.solver.store, &self.solver.terms);
        assert!(self.solver.conflict.is_none() || models.is_empty());
        for model in models {
            let mut evaluator = model.evaluator(terms);
            assert!(conditions.iter().all(|&condition| evaluator.value(condition) == 1));
            for term in store.cells.iter().map(|cell| cell.term) {
                let bits = evaluator.value(term);
                assert!(store.domain(term).contains(bits), "{term:?} lost {bits:x} in {model:?}\n{terms:?}");
                assert_eq!(evaluator.value(store.root(term)), bits, "{term:?} in {model:?}\n{terms:?}");
            }
            for (&(order, a, b), &relation) in &store.relations {
                let (ty, x, y) = (terms.type_of(a), evaluator.value(a), evaluator.value(b));
                let ordering = match order {
                    Order::Signed => ty.signed(x).partial_cmp(&ty.signed(y)),
                    Order::Unsigned => x.partial_cmp(&y),
                    Order::Float => ty.float(x).partial_cmp(&ty.float(y)),
                };
                let actual = match ordering {
                    Some(Ordering::Less) => LESS,
                    Some(Ordering::Equal) => EQUAL,
                    Some(Ordering::Greater) => GREATER,
                    None => UNORDERED,
                };
                assert_ne!(relation & actual, 0, "{a:?} and {b:?} in {model:?}\n{terms:?}");
            }
        }
    }

    fn check_answer(&mut self, models: &[Model]) {
        let conditions = self.solver.assumptions();
        match self.solver.solve(if self.ty.is_float() { 5_000 } else { 2_000_000 }) {
            Answer::Sat(model) => {
                assert!(conditions.iter().all(|&condition| model.value(&self.solver.terms, condition) == 1));
                assert!(self.ty.is_float() || !models.is_empty());
            }
            Answer::Unsat => assert!(models.is_empty(), "a false proof\n{:?}", self.solver.terms),
            // Tables and arrays that are equal only by chance are not always found.
            Answer::Unknown => assert!(self.ty.is_float() || self.theory == Theory::Arrays, "{:?}", self.solver.terms),
        }
    }
}

#[test]
fn every_rule_and_every_answer_agrees_with_enumeration() {
    let types = [Type::Int(3), Type::Int(4), Type::F32, Type::F64];
    let theories =
        types.into_iter().flat_map(|ty| [Theory::Orders(ty), Theory::Arithmetic(ty), Theory::Arithmetic(ty)]);
    let mut fired = vec![0; RULES.len()];
    for (theory, seed) in theories.chain([Theory::Arrays; 3]).cycle().zip(0..3000) {
        let (mut trial, mut models) = Trial::new(theory, seed);
        for _ in 0..7 {
            let before = models.clone();
            trial.solver.push();
            trial.step(&mut models);
            trial.check_store(&models);
            trial.check_answer(&models);
            trial.solver.push();
            let _ = trial.solver.run_whole_rules();
            trial.check_store(&models);
            trial.solver.pop();
            if models.is_empty() || trial.random.random_ratio(1, 8) {
                trial.solver.pop();
                models = before;
            }
        }
        trial.check_store(&models);
        fired.iter_mut().zip(trial.solver.firings()).for_each(|(total, (_, count))| *total += count);
    }
    let rare: Vec<_> =
        RULES.iter().zip(fired).filter(|row| row.1 < 20).map(|(rule, count)| (rule.to_string(), count)).collect();
    assert!(rare.is_empty(), "hardly tested: {rare:#?}");
}
