//! A growing k-d tree of spheres (Bentley, 1975). It finds a position's nearest centres, and the spheres that hold it.

use crate::vector::distance;

#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    root: Option<usize>,
}

struct Node {
    centre: Vec<f64>,
    radius: f64,
    /// The largest radius here or below.
    largest: f64,
    axis: usize,
    parent: Option<usize>,
    children: [Option<usize>; 2],
    size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    pub point: usize,
    pub distance: f64,
}

impl Tree {
    pub fn centre(&self, point: usize) -> &[f64] {
        &self.nodes[point].centre
    }

    /// Adds a sphere of no radius. Spheres are numbered in order.
    pub fn insert(&mut self, centre: Vec<f64>) {
        let (mut parent, mut next, mut side, mut lopsided) = (None, self.root, 0, None);
        while let Some(at) = next {
            let node = &mut self.nodes[at];
            node.size += 1;
            side = usize::from(centre[node.axis] >= node.centre[node.axis]);
            (parent, next) = (Some(at), node.children[side]);
            let size = node.size;
            if lopsided.is_none() && size > 8 && next.is_some_and(|child| self.nodes[child].size * 4 > size * 3) {
                lopsided = Some(at);
            }
        }
        let point = self.nodes.len();
        let axis = parent.map_or(0, |parent| (self.nodes[parent].axis + 1) % centre.len());
        self.nodes.push(Node { centre, radius: 0.0, largest: 0.0, axis, parent, children: [None; 2], size: 1 });
        match parent {
            Some(parent) => self.nodes[parent].children[side] = Some(point),
            None => self.root = Some(point),
        }
        if let Some(top) = lopsided {
            self.rebalance(top);
        }
    }

    pub fn set_radius(&mut self, point: usize, radius: f64) {
        self.nodes[point].radius = radius;
        let mut next = Some(point);
        while let Some(at) = next {
            let largest = self.largest_under(at);
            if largest == self.nodes[at].largest {
                break;
            }
            self.nodes[at].largest = largest;
            next = self.nodes[at].parent;
        }
    }

    /// The nearest first.
    pub fn nearest(&self, position: &[f64], count: usize) -> Vec<Neighbour> {
        let mut found = Vec::with_capacity(count + 1);
        self.gather_nearest(self.root, position, count, &mut found);
        found
    }

    /// The spheres that hold the position, the nearest first.
    pub fn holding(&self, position: &[f64]) -> Vec<Neighbour> {
        let mut found = Vec::new();
        let mut pending: Vec<(usize, f64)> = self.root.map(|root| (root, 0.0)).into_iter().collect();
        while let Some((point, at_least)) = pending.pop() {
            let node = &self.nodes[point];
            if at_least >= node.largest {
                continue;
            }
            let distance = distance(position, &node.centre);
            if distance < node.radius {
                found.push(Neighbour { point, distance });
            }
            let (near, far, gap) = node.sides(position);
            pending.extend(near.map(|near| (near, at_least)));
            pending.extend(far.map(|far| (far, at_least.max(gap))));
        }
        found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        found
    }

    fn gather_nearest(&self, from: Option<usize>, position: &[f64], count: usize, found: &mut Vec<Neighbour>) {
        let Some(point) = from else { return };
        let node = &self.nodes[point];
        let (near, far, gap) = node.sides(position);
        self.gather_nearest(near, position, count, found);
        if found.len() < count || gap < found[count - 1].distance {
            keep_nearest(found, Neighbour { point, distance: distance(position, &node.centre) }, count);
            self.gather_nearest(far, position, count, found);
        }
    }

    /// As in a scapegoat tree (Galperin and Rivest, 1993), since the search piles points up in a few places.
    fn rebalance(&mut self, top: usize) {
        let mut points = vec![top];
        let mut done = 0;
        while let Some(&point) = points.get(done) {
            points.extend(self.nodes[point].children.into_iter().flatten());
            done += 1;
        }
        let parent = self.nodes[top].parent;
        let rebuilt = self.build(&mut points, parent);
        match parent {
            Some(parent) => {
                let children = &mut self.nodes[parent].children;
                children[usize::from(children[1] == Some(top))] = rebuilt;
            }
            None => self.root = rebuilt,
        }
    }

    fn build(&mut self, points: &mut [usize], parent: Option<usize>) -> Option<usize> {
        let extent = |axis: usize| {
            let values = || points.iter().map(|&point| self.nodes[point].centre[axis]);
            values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
        };
        let axes = 0..self.nodes[*points.first()?].centre.len();
        let (axis, _) = axes.map(|axis| (axis, extent(axis))).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let size = points.len();
        let (below, &mut point, above) = points.select_nth_unstable_by(size / 2, |&a, &b| {
            self.nodes[a].centre[axis].total_cmp(&self.nodes[b].centre[axis])
        });
        let children = [self.build(below, Some(point)), self.build(above, Some(point))];
        let node = &mut self.nodes[point];
        (node.axis, node.parent, node.children, node.size) = (axis, parent, children, size);
        self.nodes[point].largest = self.largest_under(point);
        Some(point)
    }

    fn largest_under(&self, point: usize) -> f64 {
        let node = &self.nodes[point];
        node.children.iter().flatten().map(|&child| self.nodes[child].largest).fold(node.radius, f64::max)
    }
}

impl Node {
    /// The child on the position's side, the other, and the distance to the plane between them.
    fn sides(&self, position: &[f64]) -> (Option<usize>, Option<usize>, f64) {
        let offset = position[self.axis] - self.centre[self.axis];
        let side = usize::from(offset >= 0.0);
        (self.children[side], self.children[1 - side], offset.abs())
    }
}

/// Adds to a list that is sorted by distance, and holds at most `count`.
pub fn keep_nearest(list: &mut Vec<Neighbour>, new: Neighbour, count: usize) {
    list.insert(list.partition_point(|other| other.distance <= new.distance), new);
    list.truncate(count);
}
