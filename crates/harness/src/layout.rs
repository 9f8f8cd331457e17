//! Gives each number of a plan its cell or word.

use contract::{IntRange, Term};
use subject::{Cell, Length, Scalar, Shape};

use crate::bounds::Bounds;
use crate::path::{Path, Step};
use crate::plan::{Count, Items, Node, Number, Plan};

pub struct Layout {
    pub cells: Vec<Cell>,
    pub inputs: Vec<(String, Shape)>,
    /// The words hold the plan's lengths, then the result, then the effects.
    pub result: Option<Shape>,
    pub effects: Vec<(String, Shape)>,
    /// The cells of the numbers that lengths are computed from.
    pub sources: Vec<(Path, usize)>,
}

pub fn lay_out(plan: &Plan, bounds: &mut Bounds) -> Layout {
    let mut wanted = Vec::new();
    plan.lengths.iter().for_each(|length| length.term.visit(&mut |part| wanted.extend(Path::of_place(part))));
    let (mut cells, mut sources) = (Vec::new(), Vec::new());
    let mut add_cell = |leaf: Leaf| {
        cells.push(match leaf {
            Leaf::Number(number, path, lists) => {
                sources.extend(wanted.contains(path).then(|| (path.clone(), cells.len())));
                cell(number, bounds.of_cell(path, number.scalar, lists))
            }
            Leaf::StringLength(capacity) => Cell {
                scalar: Scalar::Int { bits: 32, signed: false },
                low: 0,
                high: capacity as u64,
                choices: Vec::new(),
            },
        });
        cells.len() - 1
    };
    let shapes = |objects: &[crate::plan::Object], place: &mut dyn FnMut(Leaf) -> usize| -> Vec<(String, Shape)> {
        let mut shape = |root, node| Walk { plan, path: Path::new(root), lists: Vec::new(), place }.shape(node);
        objects.iter().map(|object| (object.name.clone(), shape(object.root, &object.node))).collect()
    };
    let inputs = shapes(&plan.inputs, &mut add_cell);
    let mut words = plan.lengths.len()..;
    let mut add_word = |_: Leaf| words.next().unwrap_or_default();
    let result = plan.result.as_ref().map(|node| {
        let path = Path::new(crate::path::Root::Parameter(usize::MAX));
        Walk { plan, path, lists: Vec::new(), place: &mut add_word }.shape(node)
    });
    let effects = shapes(&plan.effects, &mut add_word);
    Layout { cells, inputs, result, effects, sources }
}

fn cell(number: &Number, (low, high): (u64, u64)) -> Cell {
    let scalar = number.scalar;
    let (range, mask) = (IntRange { low: scalar.integer(low), high: scalar.integer(high) }, scalar.ty().mask() as u64);
    // Debug information may give a variant with the other signedness than its enum's.
    let variants = number.variants.iter().map(|&variant| match number.shift {
        Some(_) => variant,
        None => scalar.integer(variant as u64 & mask),
    });
    let mut choices: Vec<i128> = variants.filter(|&variant| range.contains(variant)).collect();
    choices.sort_unstable();
    choices.dedup();
    let choices: Vec<u64> = choices.into_iter().map(|choice| choice as u64 & mask).collect();
    Cell { scalar, low: *choices.first().unwrap_or(&low), high: *choices.last().unwrap_or(&high), choices }
}

enum Leaf<'a> {
    /// With the extents of the lists around it, each beside its index there.
    Number(&'a Number, &'a Path, &'a [(&'a Term, u64)]),
    StringLength(usize),
}

struct Walk<'a, 'b> {
    plan: &'a Plan,
    path: Path,
    lists: Vec<(&'a Term, u64)>,
    /// Gives a leaf its index.
    place: &'b mut dyn FnMut(Leaf) -> usize,
}

impl Walk<'_, '_> {
    fn shape(&mut self, node: &Node) -> Shape {
        match node {
            Node::Number(number) => {
                Shape::Leaf((self.place)(Leaf::Number(number, &self.path, &self.lists)), number.scalar)
            }
            Node::Record(members) => Shape::Record(
                members.iter().map(|m| (m.name.clone(), self.inside(Step::Field(m.name.clone()), &m.node))).collect(),
            ),
            Node::Pointer(items, _) if items.is_single() && matches!(*items.item, Node::Record(_)) => {
                self.inside(Step::Index(0), &items.item)
            }
            Node::Array(items) | Node::Pointer(items, _) if !matches!(*items.item, Node::Nothing) => self.list(items),
            _ => Shape::Nothing,
        }
    }

    fn inside(&mut self, step: Step, node: &Node) -> Shape {
        self.path.steps.push(step);
        let shape = self.shape(node);
        self.path.steps.pop();
        shape
    }

    fn list(&mut self, items: &Items) -> Shape {
        let (length, extent) = match items.count {
            Count::Full => (Length::Full, None),
            Count::Computed(index) => (Length::Word(index), Some(&self.plan.lengths[index].term)),
            Count::Terminated => (Length::Cell((self.place)(Leaf::StringLength(items.capacity))), None),
            Count::AsGiven(cell) => (Length::Cell(cell), None),
        };
        let outer = self.lists.len();
        let item = |index: u64| {
            self.lists.extend(extent.map(|extent| (extent, index)));
            let shape = self.inside(Step::Index(index), &items.item);
            self.lists.truncate(outer);
            shape
        };
        Shape::List { items: (0..items.capacity as u64).map(item).collect(), length }
    }
}
