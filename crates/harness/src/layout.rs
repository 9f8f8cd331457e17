//! Gives each number of a plan its cell or word.

use contract::IntRange;
use subject::{Cell, Length, Scalar, Shape};

use crate::bounds::{Bounds, Premise};
use crate::path::{Path, Root, Step};
use crate::plan::{Count, Items, Member, Node, Number, NumberKind, Object, Plan, Variants};

#[derive(Default)]
pub struct Layout {
    pub cells: Vec<Cell>,
    pub inputs: Vec<(String, Shape)>,
    /// The words hold the plan's lengths, then the result, then the effects.
    pub result: Option<Shape>,
    pub effects: Vec<(String, Shape)>,
    pub word_count: usize,
    pub output_only: Vec<(usize, usize)>,
    /// The cells of the numbers that lengths are computed from.
    pub sources: Vec<(Path, usize)>,
}

const ASCII: IntRange = IntRange { low: 0, high: 127 };

pub fn lay_out(plan: &Plan, bounds: &mut Bounds) -> Layout {
    let mut wanted = Vec::new();
    plan.lengths.iter().for_each(|length| length.term.visit(&mut |part| wanted.extend(Path::of_place(part))));
    let (mut cells, mut sources) = (Vec::new(), Vec::new());
    let mut add_cell = |leaf: Leaf, path: &Path, premises: &[Premise]| {
        let is_source = !matches!(leaf, Leaf::Half { .. }) && wanted.contains(path);
        sources.extend(is_source.then(|| (path.clone(), cells.len())));
        cells.push(match leaf {
            Leaf::Number(number) => cell(number, bounds.of_cell(path, number.scalar, premises)),
            Leaf::Count(whole) => count_cell(bounds.of_integer(path, whole, premises)),
            Leaf::Byte => {
                let range = bounds.of_integer(path, ASCII, premises);
                Cell { scalar: Scalar::Int { bits: 8, signed: false }, ..count_cell(range) }
            }
            Leaf::Tag(variants) => {
                let whole = IntRange { low: 0, high: variants.fields.len() as i128 - 1 };
                tag_cell(variants, bounds.of_integer(path, whole, premises))
            }
            Leaf::Half { signed, is_high } => {
                half_cell(bounds.of_integer(path, IntRange::of_type(128, signed), premises), signed, is_high)
            }
        });
        cells.len() - 1
    };
    let shape = |root, node: &Node, is_input, place: &mut Placer| {
        Walk { plan, path: Path::new(root), premises: Vec::new(), is_input, place }.shape(node)
    };
    let shapes = |objects: &[Object], is_input, place: &mut Placer| -> Vec<(String, Shape)> {
        objects.iter().map(|it| (it.name.clone(), shape(it.root, &it.node, is_input, place))).collect()
    };
    let inputs = shapes(&plan.inputs, true, &mut add_cell);
    let mut words = plan.lengths.len()..;
    let mut add_word = |_: Leaf, _: &Path, _: &[Premise]| words.next().unwrap_or_default();
    let result = plan.result.as_ref().map(|node| shape(Root::Parameter(usize::MAX), node, false, &mut add_word));
    let effects = shapes(&plan.effects, false, &mut add_word);
    let mut layout =
        Layout { cells, inputs, result, effects, word_count: words.start, output_only: Vec::new(), sources };
    plan.output_only.iter().for_each(|&root| layout.fix_at_zero(plan, root));
    layout
}

impl Layout {
    fn fix_at_zero(&mut self, plan: &Plan, root: Root) {
        let leaves = |objects: &[Object], shapes: &[(String, Shape)]| {
            let own = objects.iter().zip(shapes).find(|(object, _)| object.root == root);
            own.map_or_else(Vec::new, |(_, (name, shape))| shape.leaves(name))
        };
        for (before, after) in leaves(&plan.inputs, &self.inputs).iter().zip(leaves(&plan.effects, &self.effects)) {
            self.cells[before.index] = Cell { scalar: before.scalar, low: 0, high: 0, choices: Vec::new() };
            self.output_only.push((before.index, after.index));
        }
    }
}

pub fn count_cell(IntRange { low, high }: IntRange) -> Cell {
    Cell { scalar: Scalar::Int { bits: 32, signed: false }, low: low as u64, high: high as u64, choices: Vec::new() }
}

fn tag_cell(variants: &Variants, range: IntRange) -> Cell {
    let is_built = |index: &u64| !matches!(variants.fields[*index as usize], Node::Nothing);
    with_choices(count_cell(range), (range.low as u64..=range.high as u64).filter(is_built).collect())
}

/// One half of a 128-bit integer in this range.
fn half_cell(range: IntRange, signed: bool, is_high: bool) -> Cell {
    let (least, most) =
        (subject::split_wide(range.low as u128, signed), subject::split_wide(range.high as u128, signed));
    let whole = IntRange::of_type(64, signed);
    // The greatest value may stand for an unsigned one above it, and its halves may have wrapped.
    let is_open = range.high > i128::MAX - (1 << 64);
    let (low, high) = match is_high {
        true if !is_open => (least.1, most.1),
        false if !is_open && least.1 == most.1 => (least.0, most.0),
        _ => (whole.low as u64, whole.high as u64),
    };
    Cell { scalar: Scalar::Int { bits: 64, signed }, low, high, choices: Vec::new() }
}

fn with_choices(cell: Cell, choices: Vec<u64>) -> Cell {
    Cell { low: *choices.first().unwrap_or(&cell.low), high: *choices.last().unwrap_or(&cell.high), choices, ..cell }
}

fn cell(number: &Number, (mut low, mut high): (u64, u64)) -> Cell {
    let scalar = number.scalar;
    let (range, mask) = (IntRange { low: scalar.integer(low), high: scalar.integer(high) }, scalar.ty().mask() as u64);
    // Debug information may give a variant with the other signedness than its enum's.
    let variants = number.variants.iter().map(|&(_, variant)| match number.shift {
        Some(_) => variant,
        None => scalar.integer(variant as u64 & mask),
    });
    let mut choices: Vec<i128> = variants.filter(|&variant| range.contains(variant)).collect();
    choices.sort_unstable();
    choices.dedup();
    for invalid in number.invalid.iter().filter(|&&invalid| !range.is_within(invalid)) {
        if invalid.contains(range.low) {
            low = (invalid.high + 1) as u64 & mask;
        }
        if invalid.contains(range.high) {
            high = (invalid.low - 1) as u64 & mask;
        }
    }
    let choices = choices.into_iter().map(|choice| choice as u64 & mask).collect();
    with_choices(Cell { scalar, low, high, choices: Vec::new() }, choices)
}

enum Leaf<'a> {
    Number(&'a Number),
    /// A length, with the values that there is room for.
    Count(IntRange),
    /// Of Rust text.
    Byte,
    Tag(&'a Variants),
    Half {
        signed: bool,
        is_high: bool,
    },
}

/// Gives the leaf at a path its index.
type Placer<'a> = dyn FnMut(Leaf, &Path, &[Premise]) -> usize + 'a;

struct Walk<'a, 'b> {
    plan: &'a Plan,
    path: Path,
    premises: Vec<Premise>,
    is_input: bool,
    place: &'a mut Placer<'b>,
}

impl Walk<'_, '_> {
    fn shape(&mut self, node: &Node) -> Shape {
        match node {
            Node::Number(number) => self.number(number),
            &Node::Wide { signed } => {
                let [low, high] = [false, true].map(|is_high| self.leaf(Leaf::Half { signed, is_high }));
                Shape::Wide { low, high, signed }
            }
            Node::Record(members) => {
                let fields: Vec<_> = members.iter().map(|member| (member.name.clone(), self.member(member))).collect();
                let is_tuple =
                    !members.is_empty() && members.iter().enumerate().all(|(k, it)| it.name == k.to_string());
                if is_tuple {
                    Shape::Tuple(fields.into_iter().map(|(_, it)| it).collect())
                } else {
                    Shape::Record(fields)
                }
            }
            Node::Pointer(items, _) if items.is_single() && matches!(*items.item, Node::Record(_)) => self.only(items),
            Node::Reference(items, _) => match *items.item {
                Node::Number(Number { kind: NumberKind::Plain | NumberKind::Char, .. }) | Node::Wide { .. } => {
                    self.list(items)
                }
                _ => self.only(items),
            },
            Node::Array(items) | Node::Pointer(items, _) if !matches!(*items.item, Node::Nothing) => self.list(items),
            Node::Sequence(items, _, layout) if layout.is_text => self.text(items),
            Node::Sequence(items, ..) => self.list(items),
            Node::Choice(variants) => self.choice(variants),
            Node::Unit => Shape::Tuple(Vec::new()),
            _ => Shape::Nothing,
        }
    }

    fn leaf(&mut self, leaf: Leaf) -> usize {
        (self.place)(leaf, &self.path, &self.premises)
    }

    /// Runs `walk` one step further on, where it matters only under a premise.
    fn inside<T>(&mut self, step: Step, premise: Option<Premise>, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.premises.len();
        self.path.steps.push(step);
        self.premises.extend(premise);
        let walked = walk(self);
        self.premises.truncate(outer);
        self.path.steps.pop();
        walked
    }

    fn number(&mut self, number: &Number) -> Shape {
        let index = self.leaf(Leaf::Number(number));
        let bits = |(name, value): &(String, i128)| (name.clone(), (*value as u128 & number.scalar.ty().mask()) as u64);
        match number.kind {
            NumberKind::Plain => Shape::Leaf(index, number.scalar),
            NumberKind::Char => Shape::Char(index),
            NumberKind::Symbol => Shape::Symbol { index, names: number.variants.iter().map(bits).collect() },
        }
    }

    fn member(&mut self, member: &Member) -> Shape {
        self.inside(Step::Field(member.name.clone()), None, |this| this.shape(&member.node))
    }

    fn only(&mut self, items: &Items) -> Shape {
        self.inside(Step::Index(0), None, |this| this.shape(&items.item))
    }

    fn list(&mut self, items: &Items) -> Shape {
        let length = self.length(items);
        Shape::List { items: self.each(items, |this| this.shape(&items.item)), length }
    }

    fn text(&mut self, items: &Items) -> Shape {
        let length = self.length(items);
        Shape::Text { bytes: self.each(items, |this| this.leaf(Leaf::Byte)), length }
    }

    fn length(&mut self, items: &Items) -> Length {
        match items.count {
            Count::Full => Length::Full,
            Count::Computed(index) => Length::Word(index),
            Count::AsGiven(cell) => Length::Cell(cell),
            Count::Terminated | Count::Stored => {
                let room = Leaf::Count(IntRange { low: 0, high: items.capacity as i128 });
                let index = self.inside(Step::length(), None, |this| this.leaf(room));
                if self.is_input { Length::Cell(index) } else { Length::Word(index) }
            }
        }
    }

    fn each<T>(&mut self, items: &Items, walk: impl Fn(&mut Self) -> T) -> Vec<T> {
        let item = |index: u64| {
            let longer = IntRange::at_least(i128::from(index) + 1);
            let premise = match items.count {
                _ if !self.is_input => None,
                Count::Computed(length) => Some(Premise::Term(self.plan.lengths[length].term.clone(), longer)),
                Count::Stored => Some(Premise::At(self.path.then(Step::length()), longer)),
                _ => None,
            };
            self.inside(Step::Index(index), premise, &walk)
        };
        (0..items.capacity as u64).map(item).collect()
    }

    fn choice(&mut self, variants: &Variants) -> Shape {
        let tag = self.inside(Step::variant(), None, |this| this.leaf(Leaf::Tag(variants)));
        let variant = |(index, (variant, fields)): (usize, (&ir::Variant, &Node))| {
            let premise = Premise::At(self.path.then(Step::variant()), IntRange::point(index as i128));
            let shape = self.inside(Step::Field(variant.name.clone()), Some(premise), |this| match fields {
                Node::Record(members) => match &members[..] {
                    [] => Shape::Nothing,
                    [only] if only.name == "0" && variant.fields.len() == 1 => this.member(only),
                    _ => this.shape(fields),
                },
                _ => Shape::Nothing,
            });
            (variant.name.clone(), shape)
        };
        Shape::Choice {
            tag,
            variants: variants.layout.variants.iter().zip(&variants.fields).enumerate().map(variant).collect(),
        }
    }
}
