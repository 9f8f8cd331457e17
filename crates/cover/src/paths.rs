//! Builds paths at random, and solves their constraints for inputs. The method is Ralf Gerlich's.
//!
//! Nothing here is a proof: an input counts once it has been run, and a target that is not reached stays open.

mod construction;
mod regions;
mod style;
mod targets;

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Duration, Instant};

use exec::{Interpreter, Outcome};
use ir::{Block, FaultId, Func, Loc, ProbeId};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::{FxBuildHasher, FxHashSet};
use solve::smt::{Smt, SmtLimit};
use solve::{Answer, Conflict};
use subject::Subject;
use symbolic::{Graph, Link, Machine, Mode};

use self::construction::{Built, Construction, Goal, Patience};
use self::regions::Regions;
use self::style::{Rota, Style};
use self::targets::{Sites, mark_of};
use crate::Effort;

/// The work that building one path, or solving it, is first given. Later attempts get more.
const FIRST_WORK: u64 = 60_000;
/// Bounds the memory of one attempt.
const MOST_WORK: u64 = 3_000_000;

const NANOS_PER_WORK: u64 = 100;

pub struct Paths {
    graph: Graph,
    sites: Sites,
    regions: Regions,
    settings: Settings,
    random: Xoshiro256PlusPlus,
    statistics: Statistics,
    entry: Func,
    word_count: usize,
    /// Runs what is drawn.
    interpreter: Option<Interpreter>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// Whether the nodes that every path must cross are constrained before any choice is made.
    pub predict: bool,
    /// The weight of staying in a loop, where leaving it weighs 1. With none, it varies from path to path.
    pub loop_weight: Option<f64>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { predict: true, loop_weight: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Mark(ProbeId),
    Failure(Failure),
}

/// A check or a `Fail`, or with no fault an access that leaves its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Failure {
    pub fault: Option<FaultId>,
    pub at: Loc,
}

#[derive(Clone, Debug)]
pub struct Drawn {
    pub cells: Vec<u64>,
    /// How many marks the path passes.
    pub length: usize,
    /// Those marks, in order.
    pub marks: Vec<ProbeId>,
}

/// Totals since `Paths::new`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Paths that were begun.
    pub attempts: u64,
    /// Paths that were completed with no conflict, and so went to be solved.
    pub paths: u64,
    /// Those that got a solution.
    pub solved: u64,
    /// Drawn paths that the solution did not follow when it was run.
    pub diverged: u64,
    pub steps: u64,
    pub backtracks: u64,
    pub predictions: u64,
    pub smt_queries: u64,
    pub work: u64,
}

/// One call's account.
struct Quest<'a> {
    effort: &'a Effort,
    smt: Option<&'a mut Smt>,
    /// The total of work at which it is over.
    limit: u64,
    /// What building a path may cost.
    building: u64,
    /// What our own solver may spend on a path.
    solving: u64,
    /// The hashes of paths that are not to be built again.
    tried: FxHashSet<u64>,
    /// Those among them that more work might solve.
    undecided: Vec<u64>,
}

impl Paths {
    /// `subject` is marked and simplified.
    pub fn new(subject: &Subject, seed: u64, settings: Settings) -> Result<Paths, String> {
        if settings.loop_weight.is_some_and(|weight| !(weight > 0.0 && weight.is_finite())) {
            return Err("the weight of staying in a loop must be a positive number".into());
        }
        let graph = Graph::new(subject)?;
        Ok(Paths {
            sites: Sites::new(&graph),
            graph,
            regions: Regions::default(),
            settings,
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            statistics: Statistics::default(),
            entry: subject.entry,
            word_count: subject.word_count,
            interpreter: None,
        })
    }

    /// In the order of the code.
    pub fn failures(&self) -> Vec<Target> {
        self.sites.failures.clone()
    }

    /// Offers inputs that may reach the target, until one is accepted or the effort is spent.
    pub fn reach(
        &mut self,
        target: Target,
        effort: &Effort,
        smt: Option<&mut Smt>,
        accept: &mut dyn FnMut(&[u64]) -> bool,
    ) -> bool {
        let all = self.sites.goals(target, self.graph.end);
        let (mut goals, mut quest) = (all.clone(), self.quest(effort, smt));
        let (mut attempt, mut rota) = (0, Rota::default());
        while self.may_go_on(&quest) {
            if goals.is_empty() {
                if quest.undecided.is_empty() || quest.solving >= effort.work {
                    break;
                }
                quest.undecided.drain(..).for_each(|hash| _ = quest.tried.remove(&hash));
                (goals, quest.solving) = (all.clone(), quest.solving.saturating_mul(4));
            }
            let index = self.choose(&goals, attempt);
            let (style, before) = (rota.next(self.settings, &mut self.random), self.statistics.work);
            match self.build(goals[index], style, attempt, &quest) {
                Built::Path(path) if self.solve(goals[index], &path, &mut quest, &mut |cells, _| accept(cells)) => {
                    return true;
                }
                Built::Exhausted => _ = goals.remove(index),
                Built::Unfinished => {
                    quest.building = (2 * quest.building).min(MOST_WORK).min(FIRST_WORK.max(effort.work / 6))
                }
                Built::Path(_) | Built::GaveUp => {}
            }
            rota.charge(self.statistics.work - before);
            attempt += 1;
        }
        false
    }

    /// An input that was run, and returned along a path that was drawn at random.
    pub fn draw(&mut self, effort: &Effort, smt: Option<&mut Smt>) -> Option<Drawn> {
        let (goal, mut quest) = (Goal { through: None, last: self.graph.end, failure: None }, self.quest(effort, smt));
        let mut attempt = 0;
        while self.may_go_on(&quest) {
            let style = Style::for_drawing(self.settings, &mut self.random);
            let path = match self.build(goal, style, attempt, &quest) {
                Built::Path(path) => Some(path),
                Built::GaveUp | Built::Unfinished => None,
                Built::Exhausted => break,
            };
            if let Some(drawn) = path.and_then(|path| self.realise(goal, &path, &mut quest)) {
                return Some(drawn);
            }
            attempt += 1;
        }
        None
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    fn quest<'a>(&self, effort: &'a Effort, smt: Option<&'a mut Smt>) -> Quest<'a> {
        let limit = self.statistics.work.saturating_add(effort.work);
        Quest {
            effort,
            smt,
            limit,
            building: FIRST_WORK,
            solving: FIRST_WORK,
            tried: FxHashSet::default(),
            undecided: Vec::new(),
        }
    }

    /// Takes turns between paths that go on to the end and paths that stop at their target, and favours early places.
    fn choose(&mut self, goals: &[Goal], attempt: u64) -> usize {
        let whole = goals.partition_point(|goal| goal.last == self.graph.end);
        let stops = whole == 0 || whole < goals.len() && attempt % 2 == 1;
        let range = if stops { whole..goals.len() } else { 0..whole };
        let [one, other] = [(); 2].map(|()| self.random.random_range(range.clone()));
        if attempt < 2 { range.start } else { one.min(other) }
    }

    fn may_go_on(&self, quest: &Quest) -> bool {
        self.statistics.work < quest.limit && !quest.effort.is_late()
    }

    fn build(&mut self, goal: Goal, style: Style, attempt: u64, quest: &Quest) -> Built {
        // Most attempts are short, and ever fewer are ever longer.
        let scale = 1 << (1 + attempt / 8).trailing_zeros().min(12);
        let work = (FIRST_WORK * scale).max(quest.building).min(MOST_WORK).min(quest.limit - self.statistics.work);
        let mut construction = Construction {
            machine: Machine::new(&self.graph, Mode::Segments, self.random.random()),
            regions: &mut self.regions,
            random: &mut self.random,
            statistics: &mut self.statistics,
            style,
            visits: Vec::new(),
            handled: 0,
        };
        let is_new = |path: &[Link]| !quest.tried.contains(&hash(goal, path));
        let built = construction.build(goal, Patience { work, dead_ends: 30 * scale }, quest.effort, &is_new);
        let work = construction.work();
        self.statistics.work += work + std::mem::take(&mut self.regions.work);
        self.statistics.attempts += 1;
        self.statistics.paths += u64::from(matches!(built, Built::Path(_)));
        built
    }

    /// Offers an input for a whole path, and says whether it is an exact solution.
    ///
    /// The path is run once more from its start, which leaves no unknowns but the input and resolves every pointer.
    fn solve(
        &mut self,
        goal: Goal,
        path: &[Link],
        quest: &mut Quest,
        offer: &mut dyn FnMut(&[u64], bool) -> bool,
    ) -> bool {
        let mut machine = Machine::new(&self.graph, Mode::Whole, self.random.random());
        let statistics = &mut self.statistics;
        let time = quest.effort.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let in_time = time.map_or(u64::MAX, |time| (time.as_nanos() / u128::from(NANOS_PER_WORK)) as u64);
        let left = quest.limit.saturating_sub(statistics.work).min(in_time).max(FIRST_WORK / 4);
        let mut answer = match run_whole(&mut machine, goal, path) {
            Ok(()) => machine.solver.solve(quest.solving.max(4 * machine.work()).min(left)),
            Err(_) => Answer::Unsat,
        };
        let mut is_accepted = false;
        if matches!(answer, Answer::Unknown) {
            let guess = machine.solver.guess();
            is_accepted = offer(&machine.cells(&guess), false);
        }
        if let (Answer::Unknown, false, Some(smt)) = (&answer, is_accepted, &mut quest.smt) {
            let share = (quest.effort.work / 3).min(left.saturating_sub(machine.work())).max(1);
            let time = time.map(|_| Duration::from_nanos(share.saturating_mul(NANOS_PER_WORK)));
            let conditions = machine.solver.assumptions();
            answer = smt.check(&machine.solver.terms, &conditions, SmtLimit { time, work: share });
            statistics.smt_queries += 1;
            statistics.work += if matches!(answer, Answer::Unknown) { share } else { share.min(FIRST_WORK) };
        }
        statistics.work += machine.work();
        quest.tried.insert(hash(goal, path));
        match answer {
            Answer::Sat(model) => {
                statistics.solved += 1;
                offer(&machine.cells(&model), !machine.is_approximate)
            }
            Answer::Unknown => {
                quest.undecided.push(hash(goal, path));
                is_accepted
            }
            Answer::Unsat => false,
        }
    }

    fn realise(&mut self, goal: Goal, path: &[Link], quest: &mut Quest) -> Option<Drawn> {
        let mut interpreter = self.interpreter.take().unwrap_or_else(|| {
            let mut interpreter = Interpreter::new(Arc::clone(&self.graph.program), self.entry, self.word_count);
            exec::Executor::set_limits(&mut interpreter, exec::Limits { steps: 100_000, events_per_probe: 1 });
            interpreter
        });
        let program = Arc::clone(&self.graph.program);
        let nodes = std::iter::once(Block::ENTRY).chain(path.iter().map(|link| link.to));
        let insts = nodes.flat_map(|node| &self.graph.function.blocks[node].insts);
        let planned: Vec<ProbeId> = insts.filter_map(|inst| mark_of(&program, inst)).collect();
        let (mut drawn, mut diverged) = (None, 0);
        self.solve(goal, path, quest, &mut |cells, is_exact| {
            let mut marks = Vec::new();
            let outcome = interpreter.run_observed(cells, &mut |step| marks.extend(mark_of(&program, step.inst)));
            let follows = outcome == Outcome::Returned && marks == planned;
            diverged += u64::from(is_exact && !follows);
            drawn = follows.then(|| Drawn { cells: cells.to_vec(), length: marks.len(), marks });
            follows
        });
        self.statistics.diverged += diverged;
        self.interpreter = Some(interpreter);
        drawn
    }
}

fn hash(goal: Goal, path: &[Link]) -> u64 {
    FxBuildHasher.hash_one((goal.failure, path))
}

fn run_whole(machine: &mut Machine, goal: Goal, path: &[Link]) -> Result<(), Conflict> {
    let mut state = machine.start();
    for &link in path {
        machine.run(link.from, &mut state)?;
        state = machine.follow(link, &state)?;
    }
    goal.failure.map_or(Ok(()), |index| machine.run_to_failure(goal.last, index, &mut state))
}
