//! Runs the statements of a file in order.
//!
//! Assignments, expressions, `Add` and `Append` are evaluated where possible. Every other statement
//! is skipped, and each variable that it could have changed becomes unknown. An unknown variable is
//! an error only if the puzzle depends on it.

use indexmap::{IndexMap, IndexSet};

use super::effects::Effects;
use super::expression::{Budget, evaluate};
use super::lexer::{Kind, Lexer, Token, skip_nested, text_at};
use super::library::{self, GROUP_CONSTRUCTORS, OBSERVERS};
use super::value::Value;
use super::variables::{Content, Reading, Unknown, Variable, Variables};
use crate::formats::{At, Fault};

/// What is known after the last statement.
pub struct ScriptOutcome {
    pub variables: Variables,
    /// The last `Group(…)` within a skipped statement, such as `Size(Group(a, b))`.
    pub nested_group: Option<Variable>,
    /// Why the last group that the file uses cannot be the puzzle, if only GAP could compute that.
    pub unknown_last_group: Option<Fault>,
}

pub fn run(text: &str, reading: Reading) -> Result<ScriptOutcome, Fault> {
    let mut script = Script {
        variables: Variables::new(reading),
        nested_group: None,
        computed_groups: IndexMap::new(),
        unknown_last_group: None,
        aliased: IndexSet::new(),
        function_effects: Effects::default(),
        budget: Budget::new(),
    };
    let mut lexer = Lexer::new(text);
    while let Some(tokens) = lexer.statement()? {
        if is_quit(&tokens[0]) {
            break;
        }
        script.execute(&tokens);
        script.budget.spend(STATEMENT_COST).at(tokens[0].line)?;
    }
    let Script { variables, nested_group, unknown_last_group, .. } = script;
    Ok(ScriptOutcome { variables, nested_group, unknown_last_group })
}

pub fn is_quit(token: &Token) -> bool {
    ["quit", "QUIT", "QuitGap", "QUIT_GAP"].contains(&&*token.text)
}

/// The budget steps charged for each statement, and for each variable that a statement makes
/// unknown.
const STATEMENT_COST: usize = 256;

struct Script {
    variables: Variables,
    nested_group: Option<Variable>,
    /// The variables that hold a group which only GAP could compute, each with the function that
    /// gives it.
    computed_groups: IndexMap<String, String>,
    unknown_last_group: Option<Fault>,
    /// The lists that may share memory with another variable.
    aliased: IndexSet<String>,
    /// The combined effects of all functions that the file has defined so far.
    function_effects: Effects,
    budget: Budget,
}

impl Script {
    fn execute(&mut self, tokens: &[Token]) {
        let line = tokens[0].line;
        let (name, expression) = match tokens {
            [name, operator, rest @ ..]
                if name.kind == Kind::Name && operator.text == ":=" && !rest.is_empty() =>
            {
                (Some(&*name.text), rest)
            }
            _ => (None, tokens),
        };
        if name.is_none() && self.extend_list(tokens).is_some() {
            return;
        }
        match evaluate(expression, &self.variables, &mut self.budget) {
            Ok(value) => self.store(name, value, expression, line),
            Err(reason) => self.skip(name, expression, reason, line),
        }
    }

    fn store(&mut self, name: Option<&str>, mut value: Value, expression: &[Token], line: usize) {
        if matches!(value, Value::Group(_)) {
            self.unknown_last_group = None;
        }
        if let Some(name) = name {
            self.computed_groups.swap_remove(name);
            let shares = matches!(value, Value::List(_)) && self.note_aliases_in(expression);
            if shares {
                self.aliased.insert(name.into());
            } else {
                self.aliased.swap_remove(name);
            }
        }
        if let Value::Permutation(_, label) = &mut value {
            *label = name.map(String::from);
        }
        self.variables.assign(name, Content::Known(value), line);
    }

    /// Evaluates `Add(list, item)` or `Append(list, items)`, if the list has no alias.
    fn extend_list(&mut self, tokens: &[Token]) -> Option<()> {
        let [function, open, list, comma, argument @ .., _] = tokens else { return None };
        let is_call = ["Add", "Append"].contains(&&*function.text)
            && open.text == "("
            && comma.text == ","
            && skip_nested(tokens, 1) == tokens.len();
        if !is_call || self.aliased.contains(&*list.text) {
            return None;
        }
        let value = evaluate(argument, &self.variables, &mut self.budget).ok()?;
        let added = match value {
            _ if function.text == "Add" => vec![value],
            Value::List(items) => items,
            _ => return None,
        };
        let mut items = self.variables.get(&list.text)?.list()?.to_vec();
        let adds_lists = added.iter().any(|item| matches!(item, Value::List(_)));
        items.extend(added);
        let extended = Value::List(items);
        self.budget.spend(extended.size() / 8).ok()?;
        if adds_lists && self.note_aliases_in(argument) {
            self.aliased.insert(list.text.to_string());
        }
        self.variables.assign(Some(&list.text), Content::Known(extended), function.line);
        Some(())
    }

    /// Marks the lists that the value of `expression` may share memory with. True if there is one.
    fn note_aliases_in(&mut self, expression: &[Token]) -> bool {
        let effects = Effects::of(expression, &self.variables);
        self.note_aliases(&effects)
    }

    fn note_aliases(&mut self, effects: &Effects) -> bool {
        let mut found = false;
        for (name, usage) in &effects.uses {
            if self.exposes_list(name, usage.elements_only) {
                self.aliased.insert(name.clone());
                found = true;
            }
        }
        found
    }

    /// True if `name` is a known list, and this use reaches it or a list within it.
    fn exposes_list(&self, name: &str, elements_only: bool) -> bool {
        let has_lists = |items: &[Value]| items.iter().any(|item| matches!(item, Value::List(_)));
        let list = self.variables.get(name).and_then(Variable::list);
        list.is_some_and(|items| !elements_only || has_lists(items))
    }

    /// Skips `name := tokens` or `tokens`, which could not be evaluated for this `reason`.
    fn skip(&mut self, name: Option<&str>, tokens: &[Token], reason: Fault, line: usize) {
        let kind = result_kind(tokens, &self.variables);
        let mut effects = Effects::of(tokens, &self.variables);
        if effects.is_dynamic
            || tokens.iter().any(|token| token.text == "function" || token.text == "->")
        {
            self.function_effects.add(&effects);
        }
        if kind != Unknown::Function {
            self.note_nested_group(tokens, kind, &effects);
            if self.variables.reading == Reading::AllGroups {
                self.note_last_group(name, tokens, kind);
            }
            if effects.may_call_own_function {
                effects.add(&self.function_effects);
            }
            self.apply(&effects, line);
        }
        match name {
            Some(name) => self.variables.forget(name, kind, reason, line),
            // A bare group, list or permutation could be the puzzle.
            None if kind == Unknown::Group || ["(", "["].contains(&text_at(tokens, 0)) => {
                self.variables.assign(None, Content::Unknown(kind, reason), line);
            }
            None => {}
        }
    }

    /// Follows which group a skipped statement uses last. To assign a group that only GAP could
    /// compute, as in `S := Stabilizer(G, 1)`, is no use of it yet.
    fn note_last_group(&mut self, name: Option<&str>, tokens: &[Token], kind: Unknown) {
        let function_at = |index: usize| {
            let function = text_at(tokens, index);
            let is_call = text_at(tokens, index + 1) == "(" && library::gives_group(function);
            is_call.then_some(function)
        };
        if let Some(name) = name {
            self.computed_groups.swap_remove(name);
            if kind == Unknown::Group {
                return;
            }
            let whole_call = function_at(0).filter(|_| skip_nested(tokens, 1) == tokens.len());
            let alias = self.computed_groups.get(text_at(tokens, 0)).filter(|_| tokens.len() == 1);
            if let Some(function) = whole_call.map(String::from).or(alias.cloned()) {
                self.computed_groups.insert(name.into(), function);
                return;
            }
        }
        let mut index = 0;
        while let Some(token) = tokens.get(index) {
            let (start, call) = (index, function_at(index));
            index = if call.is_some() { skip_nested(tokens, index + 1) } else { index + 1 };
            let computed = call.or(self.computed_groups.get(&*token.text).map(String::as_str));
            match computed {
                Some(function)
                    if call.is_some()
                        && library::extends_or_restricts(function)
                        && kind == Unknown::Scalar =>
                {
                    let group = evaluate(&tokens[start..index], &self.variables, &mut self.budget);
                    let content = group.map_or_else(
                        |cause| Content::Unknown(Unknown::Group, cause),
                        Content::Known,
                    );
                    self.variables.assign(None, content, token.line);
                    self.unknown_last_group = None;
                }
                Some(function) if !GROUP_CONSTRUCTORS.contains(&function) => {
                    let cause = format!(
                        "the last group that the file uses is the result of {function}, whose generators \
                         Strata cannot compute; end the file with `Gen := [...];` and the generators that you mean"
                    );
                    self.unknown_last_group = Some(Fault { line: token.line, cause });
                }
                Some(_) => self.unknown_last_group = None,
                None if self.variables.get(&token.text).is_some_and(Variable::is_group) => {
                    self.unknown_last_group = None;
                }
                None => {}
            }
        }
    }

    fn note_nested_group(&mut self, tokens: &[Token], kind: Unknown, effects: &Effects) {
        let is_constructor = |token: &Token| GROUP_CONSTRUCTORS.contains(&&*token.text);
        let Some(start) = tokens.iter().rposition(is_constructor) else { return };
        let line = tokens[start].line;
        let is_only_measured = kind == Unknown::Scalar
            && effects.assigned.is_empty()
            && (tokens[..start].windows(2))
                .all(|pair| pair[1].text != "(" || OBSERVERS.contains(&&*pair[0].text));
        let value = if is_only_measured {
            let call = &tokens[start..skip_nested(tokens, start + 1)];
            evaluate(call, &self.variables, &mut self.budget)
        } else {
            Err("this group is part of a statement that Strata does not run; \
                 assign the puzzle's group on its own, as in `G := Group(a, b);`")
            .at(line)
        };
        let content =
            value.map_or_else(|reason| Content::Unknown(Unknown::Group, reason), Content::Known);
        self.nested_group = Some(Variable { content, line, assignment: 0 });
    }

    /// Makes every variable unknown that `effects` could change.
    fn apply(&mut self, effects: &Effects, line: usize) {
        let mut changed: IndexSet<String> = effects.assigned.keys().cloned().collect();
        let mut reaches_aliases = effects.mutates_local;
        for (name, usage) in effects.uses.iter().filter(|(_, usage)| usage.mutates) {
            let variable = self.variables.get(name);
            // A value that Strata does not know may be an alias of any list.
            reaches_aliases |= effects.assigned.contains_key(name)
                || variable.is_none_or(|variable| {
                    variable.value().is_err() && !variable.is_unknown(Unknown::Scalar)
                });
            if self.exposes_list(name, usage.elements_only) {
                reaches_aliases |= self.aliased.contains(name);
                changed.insert(name.clone());
            }
        }
        self.note_aliases(effects);
        if reaches_aliases {
            let is_list =
                |name: &String| self.variables.get(name).and_then(Variable::list).is_some();
            changed.extend(self.aliased.drain(..).filter(is_list));
        }
        if effects.is_dynamic {
            changed.extend(self.variables.by_name.keys().cloned());
        }
        // The caller reports an exhausted budget.
        let _ = self.budget.spend(STATEMENT_COST * (changed.len() + effects.uses.len()));
        for name in changed {
            let shown = if name.starts_with(' ') { "the group" } else { &name };
            let cause = format!(
                "this statement may change {shown}, and Strata does not run it; remove it, \
                 or end the file with `Gen := [...];` and the generators"
            );
            let kind = effects.assigned.get(&name).copied().unwrap_or(Unknown::Anything);
            self.variables.forget(&name, kind, Fault { line, cause }, line);
        }
    }
}

/// What an expression that could not be evaluated may yield.
fn result_kind(tokens: &[Token], variables: &Variables) -> Unknown {
    let first = text_at(tokens, 0);
    let is_one_call = text_at(tokens, 1) == "(" && skip_nested(tokens, 1) == tokens.len();
    let is_literal = tokens[0].kind == Kind::Quoted || first == "true" || first == "false";
    if variables.is_group_constructor(first) {
        Unknown::Group
    } else if first == "function" && skip_nested(tokens, 0) == tokens.len()
        || text_at(tokens, 1) == "->"
    {
        Unknown::Function
    } else if OBSERVERS.contains(&first) && is_one_call || is_literal && tokens.len() == 1 {
        Unknown::Scalar
    } else {
        Unknown::Anything
    }
}
