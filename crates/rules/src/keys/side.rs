//! A task with all that its space needs and that does not depend on the width of a key.

use std::sync::{Arc, OnceLock};

use super::bit_sets;
use super::layout::Layout;
use super::unpacked::Unpacker;
use crate::analysis::Analysis;
use crate::model::{Fact, Rule, Source, State, Task, Value};
use crate::notation::StateNotation;
use crate::notation::moves::{MoveNames, Style};
use crate::template::{Matching, Template};

/// With larger tables than this for each cost, a tree is faster than bit sets. The second limit is on the
/// tables of all costs.
const MAX_TABLE_BYTES: [usize; 2] = [2 << 20, 8 << 20];

/// The most states that are listed as the possible predecessors of one.
const MAX_PREDECESSORS: usize = 1 << 16;

/// A search goes backward too if the goals are at most so many states, and the inverse rules at most so
/// many times as many as the rules.
const MAX_BACKWARD_STARTS: usize = 1 << 16;
const MAX_BACKWARD_GROWTH: usize = 16;

/// Buffers are sized for twice the moves of a start, and for at least one in so many rules, up to a limit.
const RULES_PER_MOVE: usize = 8;
const MAX_GUESSED_MOVES: usize = 1 << 10;

pub struct Side {
    pub(super) unpacker: Unpacker,
    pub states: Arc<dyn StateNotation>,
    style: Style,
    names: OnceLock<MoveNames>,
    pub analysis: Analysis,
    /// The numbers of the rules that can lead from one key to another.
    pub(super) rules: Vec<usize>,
    /// The memory of their bit sets, if they are to have those.
    pub(super) table_bytes: Option<usize>,
}

/// The exact inverses of the rules of a task, if a search by them is likely to pay.
pub fn inverse_templates(task: &Task, style: Style) -> Option<Vec<Template>> {
    // The goal of a planning task leaves most variables open, and its inverse rules forget much.
    (style == Style::Labels).then_some(())?;
    let variables = &task.variables;
    let templates =
        Vec::from_iter(task.rules.iter().map(|rule| Template::inverse(rule, variables)));
    let rules =
        templates.iter().map(|template| template.count(variables)).fold(0, usize::saturating_add);
    let is_small = Matching::total(&task.goals, variables) <= MAX_BACKWARD_STARTS
        && rules <= MAX_BACKWARD_GROWTH * templates.len();
    is_small.then_some(templates)
}

impl Side {
    pub fn new(
        task: Task,
        layout: Arc<Layout>,
        states: Arc<dyn StateNotation>,
        style: Style,
    ) -> Self {
        let analysis = Analysis::new(&task);
        let has_code = |(variable, value): Fact| {
            task.variables.is_derived(variable) || layout.alphabets.code(variable, value).is_some()
        };
        let stays_in_keys = |&number: &usize| {
            let Rule { condition, effects, .. } = &task.rules[number];
            condition.facts.iter().all(|&fact| has_code(fact))
                && effects.iter().all(|effect| match effect.source {
                    Source::Constant(value) => has_code((effect.variable, value)),
                    Source::Copy(_) => true,
                })
        };
        let mut rules = Vec::from_iter(analysis.live_rules.iter().copied().filter(stays_in_keys));
        rules.sort_by_key(|&number| task.rules[number].cost);
        let by_cost = Vec::from_iter(rules.iter().map(|&number| &task.rules[number]));
        let tests_derived = |rule: &&Rule| {
            let tests = rule
                .condition
                .facts
                .iter()
                .chain(rule.effects.iter().flat_map(|effect| &effect.when));
            tests.into_iter().any(|fact| task.variables.is_derived(fact.0))
        };
        let of_one_cost = |rules: &[&Rule]| {
            Some(bit_sets::table_bytes(rules, &layout)).filter(|&bytes| bytes <= MAX_TABLE_BYTES[0])
        };
        let table_bytes = match by_cost.iter().any(tests_derived) {
            true => None,
            false => by_cost.chunk_by(|a, b| a.cost == b.cost).map(of_one_cost).sum(),
        };
        let table_bytes = table_bytes.filter(|&bytes| bytes <= MAX_TABLE_BYTES[1]);
        let unpacker = Unpacker::new(task, layout);
        Self { unpacker, states, style, names: OnceLock::new(), analysis, rules, table_bytes }
    }

    pub fn task(&self) -> &Task {
        &self.unpacker.task
    }

    pub fn layout(&self) -> &Layout {
        &self.unpacker.layout
    }

    /// About the memory of the task and of one space.
    pub fn bytes(&self) -> usize {
        let task = self.task();
        let key_bytes = (self.layout().bits.next_power_of_two() as usize).div_ceil(64) * 8;
        // The engine and the planner each list the starts, and the planner keeps a hash of each.
        let starts =
            Matching::total(&task.starts, &task.variables).saturating_mul(2 * key_bytes + 16);
        let rules = task.rules.iter().map(Rule::bytes).sum::<usize>();
        starts.saturating_add(2 * rules + self.table_bytes.unwrap_or(0) + self.analysis.bytes())
    }

    pub(super) fn names(&self) -> &MoveNames {
        self.names.get_or_init(|| MoveNames::new(self.task(), self.style))
    }

    /// The cost of each of its [`rules`](Self::rules).
    pub(super) fn costs(&self) -> Vec<u32> {
        self.rules.iter().map(|&number| self.task().rules[number].cost).collect()
    }

    pub(super) fn branching(&self) -> usize {
        let Task { starts, variables, .. } = self.task();
        let start = Matching::all(starts, variables).next();
        let of_start = start.map_or(0, |start| self.task().moves(&start).len());
        (self.rules.len() / RULES_PER_MOVE).clamp(1, MAX_GUESSED_MOVES).max(2 * of_start)
    }

    /// The facts of each goal that can hold, unless some goal compares variables or tests derived ones.
    pub(super) fn plain_goals(&self) -> Option<Vec<&[Fact]>> {
        let Task { goals, variables, .. } = self.task();
        let possible = goals.iter().filter(|goal| !goal.is_contradictory());
        let is_plain = |facts: &[Fact]| facts.iter().all(|fact| !variables.is_derived(fact.0));
        possible
            .map(|goal| {
                Some(&goal.facts[..]).filter(|facts| goal.equal.is_empty() && is_plain(facts))
            })
            .collect()
    }

    /// The result of each move from a state, if moves and rules are not the same. The translator of planning
    /// tasks makes several operators of an action with a choice of conditions, and they are one move.
    pub(super) fn distinct_moves(&self, state: &[Value]) -> Option<Vec<State>> {
        (self.style == Style::Operators && self.names().has_repeats).then_some(())?;
        let moves = self.task().moves(state).into_iter();
        let mut moves = Vec::from_iter(
            moves.map(|(number, next)| (self.names().namesakes(self.task(), number)[0], next)),
        );
        moves.sort_unstable();
        moves.dedup();
        Some(moves.into_iter().map(|(_, next)| next).collect())
    }

    /// Some states, among which are all that have a move to `state`.
    pub(super) fn predecessors(&self, state: &[Value]) -> Option<Vec<State>> {
        let Task { rules, variables, .. } = self.task();
        let (mut found, values) = (Vec::new(), [state, &variables.defaults].concat());
        for rule in self.rules.iter().map(|&number| &rules[number]) {
            if rule.has_conditional_effects() {
                return None;
            }
            let could_be_last = rule.effects.last().is_none_or(|effect| match effect.source {
                Source::Constant(value) => state[effect.variable as usize] == value,
                Source::Copy(_) => true,
            });
            let inverse = could_be_last.then(|| Template::inverse(rule, variables));
            if let Some(inverse) = inverse.filter(|inverse| inverse.rule.condition.holds(&values)) {
                (inverse.count(variables) <= MAX_PREDECESSORS - found.len()).then_some(())?;
                found.extend(
                    inverse.rules(variables).filter_map(|rule| variables.apply(&rule, &values)),
                );
            }
        }
        Some(found)
    }

    /// The inverse moves from the goals, with the same keys.
    pub(super) fn reversed(&self) -> Option<Self> {
        let Task { variables, starts, goals, .. } = self.task().clone();
        let rules =
            Template::ground(&inverse_templates(self.task(), self.style)?, &variables).ok()?;
        let task = Task { variables, rules: rules.into(), starts: goals, goals: starts };
        Some(Self::new(
            task,
            Arc::clone(&self.unpacker.layout),
            Arc::clone(&self.states),
            self.style,
        ))
    }
}
