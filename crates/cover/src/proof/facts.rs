//! What holds at each point of the code, as a tree: a point has its own fact and those of its ancestors.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use ir::{BinaryOp, Loc, Type};
use solve::{Node, Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point(usize);

pub struct Fact {
    pub holds: Term,
    /// The part of `holds` that comes from branches. It tells the ways into a join apart.
    route: Term,
    parent: Point,
    pub at: Loc,
    pub origin: Origin,
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    Branch,
    /// A check that was passed.
    Check,
    /// What a parameter's type guarantees.
    Type,
    /// A guess at what holds on each turn of a loop, of no use until it is proved.
    Invariant {
        is_believed: bool,
    },
    /// Control came by one of these points, which all descend from the parent.
    Join(Vec<Point>),
}

pub struct Facts(Vec<Fact>);

impl Point {
    pub const START: Point = Point(0);
}

impl Facts {
    pub fn new(terms: &mut Terms) -> Facts {
        let holds = truth(terms, true);
        Facts(vec![Fact { holds, route: holds, parent: Point::START, at: Loc::UNKNOWN, origin: Origin::Type }])
    }

    pub fn add(&mut self, parent: Point, holds: Term, at: Loc, origin: Origin) -> Point {
        let route = if origin == Origin::Branch { holds } else { self[Point::START].holds };
        self.0.push(Fact { holds, route, parent, at, origin });
        Point(self.0.len() - 1)
    }

    /// The point where these meet. There must be at least one.
    pub fn join(&mut self, terms: &mut Terms, ways: &[Point]) -> Point {
        if let [only] = ways {
            return *only;
        }
        let always = truth(terms, true);
        // For each point, what leads from it to one of the ways. Children come after their parents.
        let mut onward: BTreeMap<Point, [Term; 2]> = ways.iter().map(|&way| (way, [always; 2])).collect();
        while let Some((point, [holds, route])) = onward.pop_last() {
            if onward.is_empty() {
                self.0.push(Fact { holds, route, parent: point, at: Loc::UNKNOWN, origin: Origin::Join(ways.into()) });
                break;
            }
            let fact = &self[point];
            let own = if matches!(fact.origin, Origin::Invariant { .. }) { always } else { fact.holds };
            let through = [and(terms, own, holds), and(terms, fact.route, route)];
            onward
                .entry(fact.parent)
                .and_modify(|others| *others = [0, 1].map(|k| or(terms, others[k], through[k])))
                .or_insert(through);
        }
        Point(self.0.len() - 1)
    }

    /// Given that control is at `join`, whether it came by `way`.
    pub fn came_by(&self, terms: &mut Terms, join: Point, way: Point) -> Term {
        let steps = if join == way { Vec::new() } else { self.between(self[join].parent, way) };
        steps.into_iter().fold(self[Point::START].holds, |all, step| and(terms, all, self[step].route))
    }

    /// The points after `ancestor` up to `point`, in the order of the code.
    pub fn between(&self, ancestor: Point, point: Point) -> Vec<Point> {
        let upward = std::iter::successors(Some(point), |&it| Some(self[it].parent)).take_while(|&it| it > ancestor);
        let mut points: Vec<Point> = upward.collect();
        points.reverse();
        points
    }

    /// The facts that each way into a join adds. None, for another fact.
    pub fn cases(&self, point: Point) -> Vec<Vec<Point>> {
        let Origin::Join(ways) = &self[point].origin else { return Vec::new() };
        ways.iter().map(|&way| self.between(self[point].parent, way)).collect()
    }

    pub fn is_usable(&self, point: Point) -> bool {
        self[point].origin != Origin::Invariant { is_believed: false }
    }
}

impl Index<Point> for Facts {
    type Output = Fact;

    fn index(&self, point: Point) -> &Fact {
        &self.0[point.0]
    }
}

impl IndexMut<Point> for Facts {
    fn index_mut(&mut self, point: Point) -> &mut Fact {
        &mut self.0[point.0]
    }
}

pub fn truth(terms: &mut Terms, value: bool) -> Term {
    terms.constant(Type::BOOL, value.into())
}

pub fn not(terms: &mut Terms, condition: Term) -> Term {
    let always = truth(terms, true);
    match *terms.node(condition) {
        Node::Const(bit) => truth(terms, bit == 0),
        Node::Compare(predicate, a, b) => terms.term(Node::Compare(predicate.negated(), a, b), Type::BOOL),
        Node::Binary(BinaryOp::Xor, inner, other) if other == always => inner,
        _ => terms.term(Node::Binary(BinaryOp::Xor, condition, always), Type::BOOL),
    }
}

pub fn and(terms: &mut Terms, a: Term, b: Term) -> Term {
    connect(terms, BinaryOp::And, a, b)
}

pub fn or(terms: &mut Terms, a: Term, b: Term) -> Term {
    connect(terms, BinaryOp::Or, a, b)
}

fn connect(terms: &mut Terms, op: BinaryOp, a: Term, b: Term) -> Term {
    let (neutral, decisive) = (truth(terms, op == BinaryOp::And), truth(terms, op == BinaryOp::Or));
    if a == neutral || a == b {
        b
    } else if b == neutral {
        a
    } else if a == decisive || b == decisive || a == not(terms, b) {
        decisive
    } else {
        terms.term(Node::Binary(op, a, b), Type::BOOL)
    }
}

pub fn select(terms: &mut Terms, condition: Term, a: Term, b: Term) -> Term {
    let ty = terms.type_of(a);
    match (terms.node(condition), terms.node(a), terms.node(b)) {
        _ if a == b => a,
        (&Node::Const(bit), ..) => [b, a][bit as usize],
        (_, _, Node::Const(0)) if ty == Type::BOOL => and(terms, condition, a),
        (_, Node::Const(1), _) if ty == Type::BOOL => or(terms, condition, b),
        (_, Node::Const(_), _) | (_, _, Node::Const(_)) if ty == Type::BOOL => {
            let opposite = not(terms, condition);
            select(terms, opposite, b, a)
        }
        _ => terms.term(Node::Select(condition, a, b), ty),
    }
}

/// The value whose condition holds, given that just one does.
pub fn choose(terms: &mut Terms, choices: impl DoubleEndedIterator<Item = (Term, Term)>) -> Option<Term> {
    choices
        .rev()
        .fold(None, |rest, (condition, value)| Some(rest.map_or(value, |rest| select(terms, condition, value, rest))))
}
