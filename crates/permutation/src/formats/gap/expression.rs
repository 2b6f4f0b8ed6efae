//! Evaluates an expression by recursive descent. Evaluation changes no variable.

use super::lexer::{Kind, MAX_NESTING, Token, skip_nested, text_at};
use super::library;
use super::value::{Permutation, Value};
use super::variables::Variables;
use crate::formats::{At, Fault};
use crate::model::MAX_SLOTS;

/// Limits the time and memory that a file takes. A step is one point of a value that is made or copied.
pub struct Budget(usize);

impl Budget {
    const STEPS: usize = 1 << 26;

    pub fn new() -> Self {
        Self(Self::STEPS)
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), String> {
        self.0 = self.0.saturating_sub(steps);
        if self.0 == 0 {
            return Err(format!(
                "evaluating the file takes more than {} steps, the limit",
                Self::STEPS
            ));
        }
        Ok(())
    }
}

/// The value of `tokens`, whose brackets are balanced.
pub fn evaluate(
    tokens: &[Token],
    variables: &Variables,
    budget: &mut Budget,
) -> Result<Value, Fault> {
    let mut evaluator = Evaluator { tokens, next: 0, variables, parameters: Vec::new(), budget };
    let value = evaluator.sum()?;
    if evaluator.next < tokens.len() { Err(evaluator.unexpected()) } else { Ok(value) }
}

struct Evaluator<'a> {
    tokens: &'a [Token<'a>],
    next: usize,
    variables: &'a Variables,
    /// The parameters of the enclosing functions `x -> …`, the innermost last.
    parameters: Vec<(&'a str, Value)>,
    budget: &'a mut Budget,
}

impl<'a> Evaluator<'a> {
    fn peek(&self) -> &'a str {
        text_at(self.tokens, self.next)
    }

    /// The line of the token that was read last.
    fn line(&self) -> usize {
        self.tokens.get(self.next.saturating_sub(1)).map_or(1, |token| token.line)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Result<(), Fault> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn unexpected(&self) -> Fault {
        let Some(token) = self.tokens.get(self.next) else {
            return Fault { line: self.line(), cause: "the expression is incomplete".into() };
        };
        let shown: String = token.text.chars().take(40).collect();
        Fault { line: token.line, cause: format!("Strata cannot evaluate {shown:?} here") }
    }

    /// Charges a new value to the budget. If `value` is an error, adds the line number to it.
    fn made(&mut self, value: Result<Value, String>) -> Result<Value, Fault> {
        let value = value.at(self.line())?;
        self.budget.spend(value.size()).at(self.line())?;
        if value.depth() > MAX_NESTING {
            return Err(format!("lists nest more than {MAX_NESTING} deep")).at(self.line());
        }
        Ok(value)
    }

    fn sum(&mut self) -> Result<Value, Fault> {
        self.left_associative(&["+", "-"], Self::product)
    }

    fn product(&mut self) -> Result<Value, Fault> {
        self.left_associative(&["*", "/", "mod"], |this| this.signed(Self::power))
    }

    fn left_associative(
        &mut self,
        operators: &[&str],
        operand: fn(&mut Self) -> Result<Value, Fault>,
    ) -> Result<Value, Fault> {
        let mut value = operand(self)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = operand(self)?;
            value = self.made(value.combine(operator, &right))?;
        }
        Ok(value)
    }

    fn signed(&mut self, operand: fn(&mut Self) -> Result<Value, Fault>) -> Result<Value, Fault> {
        if !self.eat("-") {
            return operand(self);
        }
        let value = operand(self)?;
        self.made(Value::Integer(0).combine("-", &value))
    }

    /// As in GAP, `a^b^c` needs brackets.
    fn power(&mut self) -> Result<Value, Fault> {
        let base = self.selection()?;
        if !self.eat("^") {
            return Ok(base);
        }
        let exponent = self.signed(Self::selection)?;
        self.made(base.combine("^", &exponent))
    }

    /// An atom, followed by any number of `[index]` or, for a group's generator, `.index`.
    fn selection(&mut self) -> Result<Value, Fault> {
        let mut value = self.atom()?;
        loop {
            let (mut items, index) = match value {
                Value::List(items) if self.eat("[") => {
                    let index = self.sum()?;
                    self.expect("]")?;
                    (items, index)
                }
                Value::Group(items) if self.eat(".") => (items, self.atom()?),
                _ => return Ok(value),
            };
            value = match index {
                Value::Integer(index) if (1..=items.len() as i64).contains(&index) => {
                    items.swap_remove(index as usize - 1)
                }
                _ => {
                    return Err(format!("expected an index from 1 to {}", items.len()))
                        .at(self.line());
                }
            };
        }
    }

    fn atom(&mut self) -> Result<Value, Fault> {
        let tokens = self.tokens;
        let Some(token) = tokens.get(self.next) else { return Err(self.unexpected()) };
        let text = &*token.text;
        if !matches!((token.kind, text), (Kind::Integer | Kind::Name, _) | (_, "(" | "[")) {
            return Err(self.unexpected());
        }
        self.next += 1;
        let value = match token.kind {
            Kind::Integer => {
                text.parse().map(Value::Integer).map_err(|_| "the integer is too large".into())
            }
            Kind::Name if self.eat("(") => Ok(self.call(text)?),
            Kind::Name => Ok(self.variable(text)?),
            _ if text == "(" => Ok(self.bracket_or_cycles()?),
            _ => Ok(self.list()?),
        };
        self.made(value)
    }

    fn variable(&self, name: &str) -> Result<Value, Fault> {
        if let Some((_, value)) = self.parameters.iter().rfind(|parameter| parameter.0 == name) {
            return Ok(value.clone());
        }
        match self.variables.get(name) {
            Some(variable) => variable.value().cloned(),
            None => Err(format!("{name:?} is not a permutation, a list, or a name defined above"))
                .at(self.line()),
        }
    }

    /// Expressions between commas, up to but not including `closer` or `..`.
    fn items(&mut self, closer: &str) -> Result<Vec<Value>, Fault> {
        let mut items = Vec::new();
        while self.peek() != closer {
            items.push(self.sum()?);
            if !self.eat(",") {
                break;
            }
        }
        Ok(items)
    }

    /// What follows `(`: one expression in brackets, or the cycles of a permutation.
    fn bracket_or_cycles(&mut self) -> Result<Value, Fault> {
        let mut cycles = Vec::new();
        loop {
            cycles.push(self.items(")")?);
            self.expect(")")?;
            if !self.eat("(") {
                break;
            }
        }
        match &mut cycles[..] {
            [only] if only.len() == 1 => Ok(only.remove(0)),
            _ => Permutation::from_cycles(&cycles).map(Value::from).at(self.line()),
        }
    }

    /// What follows `[`: a list, or a range `[first..last]` or `[first, second..last]`.
    fn list(&mut self) -> Result<Value, Fault> {
        let mut items = self.items("]")?;
        if self.eat("..") {
            let last = self.sum()?;
            items = range(&items, &last).at(self.line())?;
        }
        self.expect("]")?;
        Ok(Value::List(items))
    }

    /// What follows `function(`.
    fn call(&mut self, function: &str) -> Result<Value, Fault> {
        self.require_library_function(function)?;
        if function == "List" {
            return self.mapped_list();
        }
        if library::extends_or_restricts(function) && !self.variables.is_group_constructor(function)
        {
            return Err(format!("Strata does not evaluate {function}")).at(self.line());
        }
        if library::SUBGROUP_CONSTRUCTORS.contains(&function) {
            return self.subgroup();
        }
        let arguments = self.items(")")?;
        self.expect(")")?;
        library::call(function, &arguments).at(self.line())
    }

    /// What follows `Subgroup(`. The parent group does not matter, and may be one that only GAP knows.
    fn subgroup(&mut self) -> Result<Value, Fault> {
        while !["", ",", ")"].contains(&self.peek()) {
            self.next = skip_nested(self.tokens, self.next);
        }
        self.expect(",")?;
        let generators = self.sum()?;
        self.expect(")")?;
        match generators {
            Value::List(generators) => Ok(Value::Group(generators)),
            other => {
                Err(format!("Subgroup takes a list, not {}", other.type_name())).at(self.line())
            }
        }
    }

    fn require_library_function(&self, name: &str) -> Result<(), Fault> {
        if self.variables.get(name).is_some() {
            return Err(format!("Strata does not run the file's own function {name}"))
                .at(self.line());
        }
        Ok(())
    }

    /// What follows `List(`: `list)`, `list, Function)` or `list, x -> expression)`.
    fn mapped_list(&mut self) -> Result<Value, Fault> {
        let closer = skip_nested(self.tokens, self.next - 1) - 1;
        self.budget.spend(closer - self.next).at(self.line())?;
        let list = self.sum()?;
        if self.eat(")") {
            return library::call("List", &[list]).at(self.line());
        }
        self.expect(",")?;
        let Value::List(items) = list else {
            return Err(format!("List takes a list, not {}", list.type_name())).at(self.line());
        };
        let (name, after_name) = (self.peek(), self.next + 1);
        let is_arrow = text_at(self.tokens, after_name) == "->";
        if !is_arrow && after_name != closer {
            return Err(self.unexpected());
        }
        let mut results = Vec::new();
        for item in items {
            if is_arrow {
                self.next = after_name + 1;
                self.parameters.push((name, item));
                results.push(self.sum()?);
                self.parameters.pop();
                self.expect(")")?;
            } else {
                self.require_library_function(name)?;
                results.push(self.made(library::call(name, &[item]))?);
            }
        }
        self.next = closer + 1;
        Ok(Value::List(results))
    }
}

fn range(first_items: &[Value], last: &Value) -> Result<Vec<Value>, String> {
    use Value::Integer;
    let (first, step, last) = match (first_items, last) {
        (&[Integer(first)], &Integer(last)) => (i128::from(first), 1, i128::from(last)),
        (&[Integer(first), Integer(second)], &Integer(last)) if first != second => {
            (first.into(), i128::from(second) - i128::from(first), last.into())
        }
        _ => return Err("a range is written [1..9] or [1,3..9]".into()),
    };
    if (last - first) % step != 0 {
        return Err(format!("steps of {step} do not lead from {first} to {last}"));
    }
    let length = (last - first) / step + 1;
    if length > MAX_SLOTS as i128 {
        return Err(format!("a range has at most {MAX_SLOTS} entries"));
    }
    Ok((0..length).map(|index| Integer((first + index * step) as i64)).collect())
}
