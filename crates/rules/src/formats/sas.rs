//! SAS+, version 3, as the translator of Fast Downward writes it.

use std::ops::RangeInclusive;

use strata_core::space::MAX_COST;

use super::{Fault, File};
use crate::model::{
    Axiom, Condition, Domain, Effect, Fact, MAX_FACTS, MAX_RULES, MAX_VALUES, MAX_VARIABLES, Rule,
    Source, Value, Variable, Variables,
};

type Read<T> = Result<T, Fault>;

struct Reader<'a> {
    lines: std::str::Lines<'a>,
    /// The number of the last line that was read, and its words that have not been.
    line: usize,
    words: std::str::SplitWhitespace<'a>,
    variables: Variables,
    /// For each variable of the file, its number in `variables` and its axiom layer.
    numbers: Vec<Variable>,
    layers: Vec<Option<usize>>,
}

pub fn read(text: &str) -> Read<File> {
    let mut reader = Reader {
        lines: text.lines(),
        line: 0,
        words: "".split_whitespace(),
        variables: Variables::default(),
        numbers: Vec::new(),
        layers: Vec::new(),
    };
    let version = reader.block("version", |reader| reader.number("the version", 0..=usize::MAX))?;
    if version != 3 {
        return Err((
            reader.line - 1,
            format!("this is version {version}, and Strata reads version 3"),
        ));
    }
    let has_costs = reader.block("metric", |reader| reader.number("the metric", 0..=1))? == 1;
    reader.read_variables()?;
    reader.list("mutex groups", usize::MAX, |reader| reader.block("mutex_group", Reader::facts))?;
    let start = reader.block("state", Reader::start)?;
    let goal = Condition::of_facts(reader.block("goal", Reader::facts)?);
    let rules = reader.list("operators", MAX_RULES, |reader| {
        reader.block("operator", |reader| reader.operator(has_costs))
    })?;
    let axioms = reader.list("axioms", MAX_RULES, |reader| reader.block("rule", Reader::axiom))?;
    if let Some(word) = reader.next_word() {
        return reader.fault(format!("{word:?} follows the last axiom"));
    }
    let mut axioms = Vec::from_iter(axioms.into_iter().flatten());
    axioms.sort_by_key(|&(layer, _)| layer);
    let (mut variables, mut last) = (reader.variables, None);
    for (layer, axiom) in axioms {
        if last.replace(layer) != Some(layer) {
            variables.axioms.push(Vec::new());
        }
        variables.axioms.last_mut().expect("just pushed").push(axiom);
    }
    Ok(File { variables, rules, backward: Vec::new(), start: Some(start), goals: vec![goal] })
}

impl<'a> Reader<'a> {
    fn fault<T>(&self, cause: String) -> Read<T> {
        Err((self.line.max(1), cause))
    }

    fn next_word(&mut self) -> Option<&'a str> {
        loop {
            if let Some(word) = self.words.next() {
                return Some(word);
            }
            (self.words, self.line) = (self.lines.next()?.split_whitespace(), self.line + 1);
        }
    }

    fn word(&mut self, expected: &str) -> Read<&'a str> {
        self.next_word().map_or_else(|| self.fault(format!("the file ends before {expected}")), Ok)
    }

    /// A name, which is a line of its own.
    fn name(&mut self, expected: &str) -> Read<String> {
        if let Some(word) = self.words.next() {
            return self.fault(format!("expected the end of the line, found {word:?}"));
        }
        let first = self.word(expected)?;
        Ok(self.words.by_ref().fold(first.to_owned(), |name, word| name + " " + word))
    }

    fn keyword(&mut self, prefix: &str, name: &str) -> Read<()> {
        let is_meant = |word: &str| {
            word.split_once('_').is_some_and(|(first, rest)| {
                first.eq_ignore_ascii_case(prefix) && rest.eq_ignore_ascii_case(name)
            })
        };
        match self.next_word() {
            Some(word) if is_meant(word) => Ok(()),
            Some(word) if name == "version" && word.starts_with(['(', ';']) => self.fault(
                "expected begin_version; if this is PDDL, translate it with Fast Downward first"
                    .into(),
            ),
            Some(word) => self.fault(format!("expected {prefix}_{name}, found {word:?}")),
            None => self.fault(format!("the file ends before {prefix}_{name}")),
        }
    }

    fn block<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        self.keyword("begin", name)?;
        let contents = read(self)?;
        self.keyword("end", name).map(|()| contents)
    }

    /// A number within `range`, or else −1.
    fn number_or_none(&mut self, what: &str, range: RangeInclusive<usize>) -> Read<Option<usize>> {
        match self.word(what)? {
            "-1" => Ok(None),
            word => self.parse(word, what, range).map(Some),
        }
    }

    fn number(&mut self, what: &str, range: RangeInclusive<usize>) -> Read<usize> {
        let word = self.word(what)?;
        self.parse(word, what, range)
    }

    fn parse(&self, word: &str, what: &str, range: RangeInclusive<usize>) -> Read<usize> {
        match word.parse() {
            Ok(number) if range.contains(&number) => Ok(number),
            _ if *range.end() == usize::MAX => {
                self.fault(format!("expected {what}, found {word:?}"))
            }
            _ => self.fault(format!(
                "expected {what}, from {} to {}, found {word:?}",
                range.start(),
                range.end()
            )),
        }
    }

    /// A count, and then so many items.
    fn list<T>(
        &mut self,
        items: &str,
        most: usize,
        mut read: impl FnMut(&mut Self) -> Read<T>,
    ) -> Read<Vec<T>> {
        let count = match self.next_word() {
            Some(word) if let Some(count) = word.parse().ok().filter(|&count| count <= most) => {
                count
            }
            Some(word) => self.parse(word, &format!("the number of {items}"), 0..=most)?,
            None => return self.fault(format!("the file ends before the number of {items}")),
        };
        (0..count).map(|_| read(self)).collect()
    }

    fn read_variables(&mut self) -> Read<()> {
        let mut facts = 0;
        let all = self.list("variables", MAX_VARIABLES, |reader| {
            reader.block("variable", |reader| {
                let name = reader.name("the name of a variable")?;
                let layer = reader.number_or_none("an axiom layer or -1", 0..=usize::MAX)?;
                let size = match layer {
                    Some(_) => {
                        reader.number("the number of values of a derived variable", 1..=2)?
                    }
                    None => reader.number("the number of values", 1..=MAX_VALUES)?,
                };
                facts += size;
                if facts > MAX_FACTS {
                    return reader
                        .fault(format!("the variables have more than {MAX_FACTS} values in all"));
                }
                let values = (0..size).map(|_| reader.name("the name of a value"));
                Ok((layer, Domain { name, values: values.collect::<Read<_>>()? }))
            })
        })?;
        self.layers = all.iter().map(|&(layer, _)| layer).collect();
        if self.layers.iter().all(Option::is_some) {
            return self.fault("a task needs a variable that is not derived".into());
        }
        let mut all = Vec::from_iter(all.into_iter().enumerate());
        all.sort_by_key(|(_, (layer, _))| layer.is_some());
        self.numbers = vec![0; all.len()];
        for (number, (in_file, (_, domain))) in (0..).zip(all) {
            self.numbers[in_file] = number;
            self.variables.domains.push(domain);
        }
        Ok(())
    }

    /// A variable, and its axiom layer.
    fn variable(&mut self) -> Read<(Variable, Option<usize>)> {
        let in_file = self.number("a variable", 0..=self.numbers.len() - 1)?;
        Ok((self.numbers[in_file], self.layers[in_file]))
    }

    fn values(&self, variable: Variable) -> RangeInclusive<usize> {
        0..=self.variables.size(variable) - 1
    }

    fn value(&mut self, variable: Variable) -> Read<Value> {
        Ok(self.number("a value of that variable", self.values(variable))? as Value)
    }

    fn facts(&mut self) -> Read<Vec<Fact>> {
        self.list("facts", usize::MAX, |reader| {
            let (variable, _) = reader.variable()?;
            Ok((variable, reader.value(variable)?))
        })
    }

    fn start(&mut self) -> Read<Vec<Value>> {
        let mut values = vec![0; self.numbers.len()];
        for in_file in 0..values.len() {
            let variable = self.numbers[in_file];
            values[variable as usize] = self.value(variable)?;
        }
        let width = self.layers.iter().filter(|layer| layer.is_none()).count();
        self.variables.defaults = values.split_off(width);
        Ok(values)
    }

    fn operator(&mut self, has_costs: bool) -> Read<Rule> {
        let mut name = self.name("the name of an operator")?;
        if let Some(inside) = name.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            name = inside.trim().into();
        }
        if name.is_empty() || name.contains(['(', ')', ';']) {
            return self.fault(
                "the name of an operator can have none of ( ) ; since a plan uses those".into(),
            );
        }
        let mut facts = self.facts()?;
        let effects = self.list("effects", usize::MAX, |reader| {
            let when = reader.facts()?;
            let (variable, None) = reader.variable()? else {
                return reader.fault("an operator cannot set a derived variable".into());
            };
            let before = reader.number_or_none("the old value or -1", reader.values(variable))?;
            facts.extend(before.map(|value| (variable, value as Value)));
            Ok(Effect { variable, source: Source::Constant(reader.value(variable)?), when })
        })?;
        let cost = match has_costs {
            true => self.number("a cost", 0..=MAX_COST as usize)? as u32,
            false => self.number("a cost", 0..=usize::MAX).map(|_| 1)?,
        };
        Ok(Rule { name: name.into(), cost, condition: Condition::of_facts(facts), effects })
    }

    /// An axiom and its layer. One that gives a variable its default value does nothing.
    fn axiom(&mut self) -> Read<Option<(usize, Axiom)>> {
        let tests = self.list("conditions", usize::MAX, |reader| {
            let (variable, layer) = reader.variable()?;
            Ok(((variable, reader.value(variable)?), layer))
        })?;
        let (variable, Some(layer)) = self.variable()? else {
            return self.fault("an axiom can set only a derived variable".into());
        };
        self.number_or_none("the old value or -1", self.values(variable))?;
        let then = (variable, self.value(variable)?);
        let Variables { domains, defaults, .. } = &self.variables;
        let is_default =
            |(variable, value): Fact| defaults[variable as usize - self.variables.width()] == value;
        if is_default(then) {
            return Ok(None);
        }
        let is_undecided = |&&(fact, own): &&(Fact, Option<usize>)| {
            own.is_some_and(|own| own > layer || own == layer && is_default(fact))
        };
        if let Some(((tested, _), _)) = tests.iter().find(is_undecided) {
            let name = &domains[*tested as usize].name;
            return self.fault(format!(
                "this axiom of layer {layer} tests {name}, which is not decided by then"
            ));
        }
        let when = Condition::of_facts(tests.into_iter().map(|(fact, _)| fact).collect()).facts;
        Ok(Some((layer, Axiom { when, then })))
    }
}
