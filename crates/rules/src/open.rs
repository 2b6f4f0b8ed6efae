//! Applies the user's options to a file of rules, and puts the definition in canonical form.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use strata_core::error::{Error, Result, refuse};
use strata_core::machine::Resources;
use strata_core::text::escape_controls;
use strata_kit::{Definition, Instance, choose, costs, file_name, read_state};

use crate::formats::{self, Fault, File};
use crate::instance::RulesPuzzle;
use crate::model::{Condition, Rule, Task};
use crate::notation::moves::{Style, generator, normalised};
use crate::notation::tokens::Tokens;
use crate::notation::{Atoms, StateNotation};
use crate::permuting::{self, OpenPermutations};

/// The most characters of a faulty line that a message shows.
const MAX_SHOWN: usize = 100;

pub fn open_sas(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    let file = read(formats::sas::read, &given)?;
    without_heuristic(open(file, Style::Operators, given)?)
}

/// A file that only permutes is opened by `open_permutations`.
pub fn open_psvn(
    given: Definition,
    open_permutations: OpenPermutations,
) -> Result<Box<dyn Instance>> {
    let file = read(formats::psvn::read, &given)?;
    permuting::open(open(file, Style::Labels, given)?, open_permutations)
        .or_else(|puzzle| without_heuristic(*puzzle))
}

/// About the memory that a run needs for the file's text: it has copies in its job, and in its manifest.
pub fn text_bytes(definition: &Definition) -> u64 {
    12 * definition.text.as_ref().map_or(0, String::len) as u64
}

fn without_heuristic(mut puzzle: RulesPuzzle) -> Result<Box<dyn Instance>> {
    choose("`heuristic()`", puzzle.definition.heuristic.take().as_deref(), &["none"])?;
    Ok(Box::new(puzzle))
}

fn read(reader: fn(&str) -> Result<File, Fault>, given: &Definition) -> Result<File> {
    let text = given.text.as_deref().unwrap_or("");
    Resources::new(given.memory.or(Some(u64::MAX)), Some(1))
        .check_room(&given.name, text_bytes(given))?;
    reader(text).map_err(|(line, cause)| {
        let shown: String =
            text.lines().nth(line - 1).unwrap_or("").trim().chars().take(MAX_SHOWN).collect();
        let [cause, shown] = [cause, shown].map(|text| escape_controls(&text));
        Error::Input(format!("{}:{line}: {cause}\n  {line} | {shown}", given.name))
    })
}

fn open(file: File, style: Style, mut given: Definition) -> Result<RulesPuzzle> {
    let File { variables, mut rules, mut backward, start, goals } = file;
    given.name = file_name(&given.name);
    given.refuse_groups()?;
    if given.no_inverses {
        refuse!(
            "`no_inverses()` does not apply to {}, whose moves are its rules and no others",
            given.name
        );
    }
    let options = RuleOptions::read(&rules, style, &mut given)?;
    rules.retain_mut(|rule| options.apply(rule));
    backward.retain_mut(|template| options.apply(&mut template.rule));

    let variables = Arc::new(variables);
    let states: Arc<dyn StateNotation> = match style {
        Style::Operators => Arc::new(Atoms::new(Arc::clone(&variables))),
        Style::Labels => Arc::new(Tokens::new(&variables)),
    };
    let starts = read_all("`start()`", &given.starts, Vec::from_iter(start), |text| {
        states.read_state(text)
    })?;
    let goals = read_all("`goal()`", &given.goals, goals, |text| states.read_goal(text))?;
    given.starts = starts.iter().map(|start| states.write_state(start)).collect();
    given.goals = goals.iter().map(|goal| states.write_goal(goal)).collect();
    given.to_goal = starts.is_empty();

    let starts = starts.iter().map(|start| Condition::of_state(start)).collect();
    let task = Task { variables, rules: rules.into(), starts, goals };
    let uses_file_costs = options.keeps_costs && task.has_costs();
    given.metric = Some(if uses_file_costs { "cost" } else { "steps" }.into());
    if !task.has_costs() {
        given.costs.clear();
    }
    Ok(RulesPuzzle::new(given, task, backward, states, style))
}

/// Each of `texts`, or else the `defaults`, in order and distinct.
fn read_all<T: Ord>(
    option: &str,
    texts: &[String],
    defaults: Vec<T>,
    read: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<T>> {
    let given = texts.iter().map(|text| read_state(option, text, &read));
    let mut all = if texts.is_empty() { defaults } else { given.collect::<Result<_>>()? };
    all.sort();
    all.dedup();
    Ok(all)
}

/// The generators of some rules, each by its name in lower case.
pub fn generators(rules: &[Rule]) -> IndexMap<String, &str> {
    let (mut all, mut last) = (IndexMap::new(), None);
    for name in rules
        .iter()
        .map(|rule| generator(&rule.name))
        .filter(|&name| last.replace(name) != Some(name))
    {
        all.entry(name.to_lowercase()).or_insert(name);
    }
    all
}

/// What the options say of the rules. Each name in them is that of a generator or of a rule, in lower case.
struct RuleOptions {
    chosen: FxHashSet<String>,
    keeps_costs: bool,
    costs: FxHashMap<String, u32>,
}

impl RuleOptions {
    /// Puts the moves and the costs of `given` in canonical form.
    fn read(rules: &[Rule], style: Style, given: &mut Definition) -> Result<Self> {
        let keeps_costs =
            choose("`metric()`", given.metric.as_deref(), &["cost", "steps"])? == "cost";
        let mut this =
            Self { chosen: FxHashSet::default(), keeps_costs, costs: FxHashMap::default() };
        let known = |option: &str, name: &str, rules: &[Rule]| {
            let (wanted, generators) = (normalised(name, style), generators(rules));
            if generators.contains_key(&wanted)
                || rules.iter().any(|rule| rule.name.to_lowercase() == wanted)
            {
                return Ok(wanted);
            }
            let names = Vec::from_iter(generators.into_values().map(String::from));
            refuse!("{option}: {}", costs::not_a_generator(name.trim(), &names))
        };
        for value in &given.moves {
            let is_separator = |c: char| c == ',' || style == Style::Labels && c.is_whitespace();
            let names = match known("", value, rules) {
                Ok(_) => vec![&**value],
                Err(_) => {
                    value.split(is_separator).filter(|name| !name.trim().is_empty()).collect()
                }
            };
            if names.is_empty() {
                refuse!("`moves()` names no move");
            }
            for name in names {
                this.chosen.insert(known("`moves()`", name, rules)?);
            }
        }
        let in_use = match given.costs.is_empty() {
            true => Vec::new(),
            false => rules.iter().filter(|rule| this.is_chosen(rule)).cloned().collect(),
        };
        for (name, cost) in costs::entries(given)? {
            if this
                .costs
                .insert(known("`cost()`", name, &in_use)?, cost)
                .is_some_and(|before| before != cost)
            {
                refuse!("`cost()` gives {name} two costs");
            }
        }
        given.moves = this.chosen.iter().cloned().collect();
        given.costs = this.costs.iter().map(|(name, cost)| format!("{name}={cost}")).collect();
        given.moves.sort();
        given.costs.sort();
        Ok(this)
    }

    /// A rule's own name, and then its generator's.
    fn names(rule: &Rule) -> [String; 2] {
        [&rule.name, generator(&rule.name)].map(str::to_lowercase)
    }

    fn is_chosen(&self, rule: &Rule) -> bool {
        self.chosen.is_empty() || Self::names(rule).iter().any(|name| self.chosen.contains(name))
    }

    /// Gives a rule its cost, and returns whether it is in use.
    fn apply(&self, rule: &mut Rule) -> bool {
        if !self.keeps_costs {
            rule.cost = 1;
        }
        if !self.costs.is_empty() {
            rule.cost = *Self::names(rule)
                .iter()
                .find_map(|name| self.costs.get(name))
                .unwrap_or(&rule.cost);
        }
        self.is_chosen(rule)
    }
}
