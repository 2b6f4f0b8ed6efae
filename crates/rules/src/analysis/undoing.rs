//! Shows that in every reachable state, every move can be undone by one move.
//!
//! A rule is played on a state of which only some values are known. Another rule undoes it if that is
//! sure to apply to the result, and to restore the state. Where that depends on an unknown value, each
//! value is tried that may hold together with the known ones.

use rustc_hash::FxHashMap;

use super::Alphabets;
use super::pairs::Pairs;
use crate::model::{Fact, Rule, Source, Task, Value, Variable};

/// The most tests and effects that are looked at in all, and the most values that one case assumes.
const MAX_WORK: usize = 1 << 26;
const MAX_ASSUMED: usize = 256;

/// The values before a rule, as far as they are known.
struct Case<'a> {
    rule: &'a Rule,
    /// The variables that must be equal to an earlier one.
    equal_to: FxHashMap<Variable, Variable>,
    written: FxHashMap<Variable, Source>,
    known: FxHashMap<Variable, Value>,
}

/// Whether two values are equal, or the variable whose old value could decide that.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Yes,
    No,
    Depends(Variable),
}

impl Case<'_> {
    /// The old value of a variable, as a constant or as the old value of the first that equals it.
    fn before(&self, variable: Variable) -> Source {
        let first = *self.equal_to.get(&variable).unwrap_or(&variable);
        self.known.get(&first).map_or(Source::Copy(first), |&value| Source::Constant(value))
    }

    fn after(&self, variable: Variable) -> Source {
        match self.written.get(&variable) {
            Some(&Source::Copy(from)) => self.before(from),
            Some(&constant) => constant,
            None => self.before(variable),
        }
    }

    fn is_undone_by(&self, other: &Rule) -> Verdict {
        let tests = other
            .condition
            .facts
            .iter()
            .map(|&(variable, value)| [self.after(variable), Source::Constant(value)]);
        let pairs = other.condition.equal.iter().flat_map(|group| group.windows(2));
        let equalities = pairs.map(|pair| [self.after(pair[0]), self.after(pair[1])]);
        let restored = other.effects.iter().map(|effect| match effect.source {
            Source::Copy(from) => [self.before(effect.variable), self.after(from)],
            constant => [self.before(effect.variable), constant],
        });
        let is_left =
            |&&variable: &&Variable| other.effects.iter().all(|effect| effect.variable != variable);
        let left = self
            .written
            .keys()
            .filter(is_left)
            .map(|&variable| [self.before(variable), self.after(variable)]);
        let mut verdict = Verdict::Yes;
        for pair in tests.chain(equalities).chain(restored).chain(left) {
            match pair {
                [first, second] if first == second => {}
                [Source::Copy(unknown), _] | [_, Source::Copy(unknown)] => {
                    verdict = Verdict::Depends(unknown)
                }
                _ => return Verdict::No,
            }
        }
        verdict
    }
}

struct Prover<'a> {
    alphabets: &'a Alphabets,
    pairs: Option<&'a Pairs>,
    /// The rules that set each fact, and those that copy a value to each variable.
    setting: FxHashMap<Fact, Vec<&'a Rule>>,
    copying: FxHashMap<Variable, Vec<&'a Rule>>,
    work_left: usize,
}

/// False if that cannot be shown. `live` has every rule that applies to some reachable state.
pub fn all_moves_are_undone(
    task: &Task,
    live: &[usize],
    alphabets: &Alphabets,
    pairs: Option<&Pairs>,
) -> bool {
    let rules = live.iter().map(|&number| &task.rules[number]);
    let tests_derived =
        |rule: &Rule| rule.condition.facts.iter().any(|fact| task.variables.is_derived(fact.0));
    if rules.clone().any(|rule| rule.has_conditional_effects() || tests_derived(rule)) {
        return false;
    }
    let (setting, copying) = Default::default();
    let mut prover = Prover { alphabets, pairs, setting, copying, work_left: MAX_WORK };
    for (rule, effect) in
        rules.clone().flat_map(|rule| rule.effects.iter().map(move |effect| (rule, effect)))
    {
        match effect.source {
            Source::Constant(value) => {
                prover.setting.entry((effect.variable, value)).or_default().push(rule)
            }
            Source::Copy(_) => prover.copying.entry(effect.variable).or_default().push(rule),
        }
    }
    rules.into_iter().all(|rule| {
        let groups = rule.condition.equal.iter();
        prover.is_undone(&mut Case {
            rule,
            equal_to: groups.flat_map(|group| group.iter().map(|&one| (one, group[0]))).collect(),
            written: rule.effects.iter().map(|effect| (effect.variable, effect.source)).collect(),
            known: rule.condition.facts.iter().copied().collect(),
        })
    })
}

impl<'a> Prover<'a> {
    fn is_undone(&mut self, case: &mut Case) -> bool {
        let changed =
            case.written.keys().filter(|&&variable| case.before(variable) != case.after(variable));
        // A rule that undoes the move must restore each changed variable. The one with the fewest such
        // rules is the quickest to try.
        let restoring = |&variable: &Variable| match case.before(variable) {
            Source::Constant(value) => {
                [self.setting.get(&(variable, value)), self.copying.get(&variable)]
            }
            Source::Copy(_) => [None, self.copying.get(&variable)],
        };
        let is_unknown = |variable: &Variable| matches!(case.before(*variable), Source::Copy(_));
        let count = |variable: &Variable| {
            restoring(variable).iter().flatten().map(|rules| rules.len()).sum::<usize>()
        };
        let Some(variable) =
            changed.min_by_key(|variable| (is_unknown(variable), count(variable), **variable))
        else {
            return true;
        };
        // The move may leave the variable as it was, and then other rules may undo it.
        let mut deciding = [case.before(*variable), case.after(*variable)].into_iter().find_map(
            |value| match value {
                Source::Copy(unknown) => Some(unknown),
                Source::Constant(_) => None,
            },
        );
        let mut work = case.written.len() + case.known.len();
        let is_undone = restoring(variable).into_iter().flatten().flatten().any(|other| {
            work += other.condition.facts.len() + other.effects.len();
            let verdict = case.is_undone_by(other);
            if let Verdict::Depends(unknown) = verdict {
                deciding.get_or_insert(unknown);
            }
            verdict == Verdict::Yes
        });
        if is_undone {
            return self.spend(work);
        }
        let assumed = case.known.len() - case.rule.condition.facts.len();
        let Some(unknown) = deciding.filter(|_| assumed < MAX_ASSUMED) else { return false };
        let values = self.alphabets.of(unknown);
        self.spend(work + values.len() * case.known.len())
            && values.iter().all(|&value| {
                let fits = |pairs: &Pairs| {
                    let known = case.known.iter().map(|(&variable, &value)| (variable, value));
                    known
                        .chain([(unknown, value)])
                        .all(|fact| pairs.may_hold_together(fact, (unknown, value)))
                };
                if !self.pairs.is_none_or(fits) {
                    return true;
                }
                case.known.insert(unknown, value);
                let is_undone = self.is_undone(case);
                case.known.remove(&unknown);
                is_undone
            })
    }

    /// Returns whether so much `work` was left.
    fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.work_left > 0
    }
}
