//! How runs ended, and what that makes of a point.

/// The runs by their endings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub correct: u64,
    pub wrong: u64,
    pub crashed: u64,
    pub hung: u64,
}

/// One perturbed run of a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Case {
    /// An index into the study's inputs.
    pub input: usize,
    /// Which evaluation of the point is changed, from 0.
    pub evaluation: u64,
}

/// What is known of one point.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How often the unperturbed runs evaluate it, which is how many runs it takes to try them all.
    pub evaluations: u64,
    pub counts: Counts,
    /// The first run that was not correct.
    pub failing: Option<Case>,
    /// A few of the correct runs, drawn evenly by the seed.
    pub tolerated: Vec<Case>,
}
