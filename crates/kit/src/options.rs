//! Parses the options that all puzzles share.

use strata_core::error::{Result, refuse};

/// The two numbers of a size such as `3x4`.
pub fn read_size(size: Option<&str>) -> Option<(usize, usize)> {
    let (first, second) = size?.split_once(['x', '×'])?;
    Some((first.trim().parse().ok()?, second.trim().parse().ok()?))
}

/// The numbers after the colon of a name such as `heisenberg:3,5`. Empty if anything else is there.
pub fn read_numbers(argument: Option<&str>) -> Vec<usize> {
    let numbers =
        argument.unwrap_or("").split([',', 'x', '×', ':']).map(|number| number.trim().parse().ok());
    numbers.collect::<Option<_>>().unwrap_or_default()
}

/// `name` in lower case, and with `-` for `_`.
pub fn normalised(name: &str) -> String {
    name.trim().to_lowercase().replace('_', "-")
}

/// The family that a name such as `All_Transpositions:8` belongs to, under its usual name.
pub fn family(name: &str) -> String {
    let given = normalised(name.split(':').next().unwrap_or(""));
    OTHER_NAMES.iter().find(|names| names.0 == given).map_or(given, |names| names.1.into())
}

/// The names that CayleyPy has for families, and ours.
const OTHER_NAMES: [(&str, &str); 11] = [
    ("all-transpositions", "transpositions"),
    ("coxeter", "adjacent-transpositions"),
    ("full-reversals", "reversals"),
    ("globe-puzzle", "globe"),
    ("globes", "globe"),
    ("sl-fund-roots", "sl-fundamental-roots"),
    ("special-linear-fundamental-roots", "sl-fundamental-roots"),
    ("special-linear-root-weyl", "sl-root-weyl"),
    ("top-spin", "topspin"),
    ("top-spin-coset", "topspin-coset"),
    ("transposons", "block-transpositions"),
];

pub fn member_name(family: &str, numbers: &[usize]) -> String {
    format!("{family}:{}", Vec::from_iter(numbers.iter().map(usize::to_string)).join(","))
}

/// Reads the state that was given for `option`.
pub fn read_state<S>(
    option: &str,
    text: &str,
    read: impl Fn(&str) -> Result<S, String>,
) -> Result<S> {
    read(text).or_else(|cause| refuse!("{option} {text:?}: {cause}"))
}

/// Reads each of `texts`, and returns the distinct states in order, or `default` if there is none.
pub fn read_states<S: Ord>(
    option: &str,
    texts: &[String],
    default: S,
    read: impl Fn(&str) -> Result<S, String>,
) -> Result<Vec<S>> {
    let mut states: Vec<S> =
        texts.iter().map(|text| read_state(option, text, &read)).collect::<Result<_>>()?;
    if states.is_empty() {
        states.push(default);
    }
    states.sort();
    states.dedup();
    Ok(states)
}

/// The usual abbreviations of metrics. `stm` is the single-tile metric, and on a cube the slice turn
/// metric.
const METRIC_ABBREVIATIONS: [(&str, &str); 6] = [
    ("stm", "single"),
    ("mtm", "multi"),
    ("stm", "slice"),
    ("htm", "half"),
    ("ftm", "half"),
    ("qtm", "quarter"),
];

/// The member of `choices` that the user gave for `option`. The default is the first.
pub fn choose(option: &str, given: Option<&str>, choices: &[&'static str]) -> Result<&'static str> {
    let Some(given) = given else { return Ok(choices[0]) };
    let is_meant = |choice: &&&str| {
        let is_abbreviation =
            |&(short, long): &(&str, &str)| long == **choice && short.eq_ignore_ascii_case(given);
        choice.eq_ignore_ascii_case(given) || METRIC_ABBREVIATIONS.iter().any(is_abbreviation)
    };
    match choices.iter().find(is_meant) {
        Some(choice) => Ok(choice),
        None => refuse!(
            "{option} {given:?} does not apply to this puzzle; use {}",
            choices.join(" or ")
        ),
    }
}
