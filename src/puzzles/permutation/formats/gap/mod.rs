//! Generators in the cycle notation of GAP, with the few statements that puzzle files use.

mod parser;

use super::{At, Fault};
use crate::puzzles::permutation::model::{MAX_NAMED_MOVES, MAX_SLOTS, Model, Piece, Role};
use parser::Value;

pub fn read(text: &str) -> Result<Model, Fault> {
    let (names, last) = (parser::definitions(text)?, text.lines().count().max(1));
    let all = || names.values().cloned();
    let listed = |(value, line): (Value, usize), in_group: bool| match value {
        Value::Group(items) => Some((items, line)),
        Value::List(items)
            if !in_group && matches!(items.first(), Some(Value::Permutation(..))) =>
        {
            Some((items, line))
        }
        _ => None,
    };
    let permutations =
        || all().map(|(value, _)| value).filter(|value| matches!(value, Value::Permutation(..)));
    let (generators, line) = (names.get("Gen").and_then(|named| listed(named.clone(), false)))
        .or_else(|| all().rev().find_map(|named| listed(named, true)))
        .or_else(|| all().rev().find_map(|named| listed(named, false)))
        .unwrap_or_else(|| (permutations().collect(), last));

    let alike = names.get("ip").map(|(value, line)| classes(value).at(*line)).transpose()?;
    build(generators, alike).at(line)
}

/// The points of each list of `ip`.
fn classes(ip: &Value) -> Result<Vec<Vec<usize>>, String> {
    let malformed = || "ip must be a list of lists of points, each point at most once".to_owned();
    let mut seen = vec![false; MAX_SLOTS + 1];
    let mut point = |item: &Value| match *item {
        Value::Number(point @ 1..=MAX_SLOTS) if !std::mem::replace(&mut seen[point], true) => {
            Ok(point)
        }
        _ => Err(malformed()),
    };
    let Value::List(lists) = ip else { return Err(malformed()) };
    let class = |list: &Value| match list {
        Value::List(points) => points.iter().map(&mut point).collect(),
        _ => Err(malformed()),
    };
    lists.iter().map(class).collect()
}

fn build(generators: Vec<Value>, alike: Option<Vec<Vec<usize>>>) -> Result<Model, String> {
    if !(1..=MAX_NAMED_MOVES).contains(&generators.len()) {
        return Err(format!("expected 1 to {MAX_NAMED_MOVES} generators, such as `a := (1,2,3);`"));
    }
    let permutation = |value| match value {
        Value::Permutation(images, name) => Ok((images, name)),
        _ => Err("a generator is not a permutation"),
    };
    let generators: Vec<_> = generators.into_iter().map(permutation).collect::<Result<_, _>>()?;
    let listed = alike.iter().flatten().flatten().copied();
    let slots = generators.iter().map(|(images, _)| images.len()).chain(listed).fold(1, usize::max);

    // Points that are alike are numbered as the least of them.
    let mut labels: Vec<usize> = (1..=slots).collect();
    if let Some(mut classes) = alike {
        classes.push(
            (1..=slots)
                .filter(|point| !classes.iter().any(|class| class.contains(point)))
                .collect(),
        );
        for class in classes {
            let least = class.iter().copied().min().unwrap_or(0);
            class.iter().for_each(|point| labels[point - 1] = least);
        }
    }
    let mut model = Model::default();
    model.add_set("POINTS", slots, 1)?;
    model.fill_set(
        0,
        labels.into_iter().map(|label| Piece { label: label as u32, twist: 0, twists: 1 }),
    )?;
    for (number, (images, name)) in (1..).zip(generators) {
        let mut action = model.identity();
        (0..).zip(images).for_each(|(point, image)| action.from[usize::from(image)] = point);
        let name = name.unwrap_or_else(|| format!("g{number}"));
        if model.named(&name).is_none_or(|known| model.moves[known].action != action) {
            model.add_move(&name, Role::Generator, action)?;
        }
    }
    Ok(model)
}
