//! Chooses few tests that meet all requirements.

use std::collections::BTreeSet;

/// The indices of some of the sets that together have all of `wanted` that any has. None of them can be left out.
pub fn minimise<T: Ord + Clone>(sets: &[BTreeSet<T>], wanted: &BTreeSet<T>) -> Vec<usize> {
    let (mut missing, mut chosen) = (wanted.clone(), Vec::new());
    loop {
        let gains =
            sets.iter().enumerate().map(|(index, set)| (set.intersection(&missing).count(), std::cmp::Reverse(index)));
        let Some((1.., std::cmp::Reverse(best))) = gains.max() else { break };
        missing.retain(|item| !sets[best].contains(item));
        chosen.push(best);
    }
    for index in chosen.clone() {
        if own(sets, &chosen, index, wanted).is_empty() {
            chosen.retain(|&other| other != index);
        }
    }
    chosen
}

/// What is wanted, and of the chosen sets only this one has.
pub fn own<T: Ord + Clone>(sets: &[BTreeSet<T>], chosen: &[usize], index: usize, wanted: &BTreeSet<T>) -> BTreeSet<T> {
    let is_alone = |item: &&T| chosen.iter().all(|&other| other == index || !sets[other].contains(item));
    sets[index].intersection(wanted).filter(is_alone).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_set_goes_if_the_others_make_it_needless() {
        let sets = [vec![1, 2, 3, 4], vec![1, 2, 5], vec![3, 4, 6], vec![9]].map(BTreeSet::from_iter);
        assert_eq!(minimise(&sets, &(1..=7).collect()), [1, 2]);
    }
}
