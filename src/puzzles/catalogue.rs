//! The names by which users ask for puzzles.

use super::{
    Definition, Instance, Levels, STANDARD_INPUT, crystal, decode, hanoi, permutation, sokoban,
    tiles,
};
use crate::error::{Result, refuse};

/// Finds the levels of a collection.
type Split = fn(bytes: Vec<u8>, Definition) -> Result<Levels>;

/// Opens a puzzle, given what follows the colon in its name.
type Open = fn(argument: Option<&str>, Definition) -> Result<Box<dyn Instance>>;

/// A built-in puzzle, or a kind of puzzle file.
pub struct CatalogueEntry {
    /// The family's name, with any argument after a colon; or `FILE` and an extension.
    pub example: &'static str,
    /// What it is, in a few words.
    pub about: &'static str,
    open: Open,
    split: Option<Split>,
}

const fn entry(example: &'static str, open: Open, about: &'static str) -> CatalogueEntry {
    CatalogueEntry { example, about, open, split: None }
}

const fn sokoban_file(example: &'static str, about: &'static str) -> CatalogueEntry {
    CatalogueEntry { example, about, open: sokoban::open, split: Some(sokoban::levels) }
}

#[rustfmt::skip]
pub const CATALOGUE: &[CatalogueEntry] = &[
    entry("tiles:3x4", tiles::open, "Sliding tiles, rows by columns"),
    entry("pancake:12", permutation::open_family, "Prefix reversals"),
    entry("burnt-pancake:8", permutation::open_family, "Prefix reversals with signs"),
    entry("lrx:10", permutation::open_family, "Rotate left, rotate right, exchange the first two"),
    entry("topspin:12", permutation::open_family, "Rotate left, rotate right, reverse the first four"),
    entry("hanoi:4x12", hanoi::open, "The Tower of Hanoi, pegs by discs"),
    entry("cube2", permutation::open_twisty, "The 2x2x2 cube, turning U, R and F"),
    entry("cube-corners", permutation::open_twisty, "The corners of the cube, turning all six faces"),
    entry("cube3", permutation::open_twisty, "The 3x3x3 cube"),
    entry("pyraminx", permutation::open_twisty, "The Pyraminx without its tips"),
    entry("pyraminx-wca", permutation::open_twisty, "The Pyraminx with its tips, in the notation of WCA scrambles"),
    entry("skewb", permutation::open_twisty, "The Skewb"),
    entry("skewb-wca", permutation::open_twisty, "The Skewb, in the notation of WCA scrambles"),
    entry("crystal", crystal::open, "A crystal-exchange level of Order of the Sinking Star"),
    entry("FILE.tws", permutation::open_tws, "A twsearch definition"),
    entry("FILE.def", permutation::open_ksolve, "A ksolve definition"),
    entry("FILE.json", permutation::open_kpuzzle, "A cubing.js KPuzzle definition"),
    entry("FILE.gap", permutation::open_gap, "Generators in the cycle notation of GAP"),
    entry("FILE.g", permutation::open_gap, "The same"),
    entry("FILE.crystal", crystal::open_file, "A crystal-exchange level of your own"),
    sokoban_file("FILE.xsb", "Sokoban levels"),
    sokoban_file("FILE.sok", "The same"),
    sokoban_file("FILE.txt", "The same"),
    sokoban_file("FILE.slc", "Sokoban levels in XML"),
    sokoban_file("FILE.hsb", "Hexoban levels"),
    sokoban_file(STANDARD_INPUT, "Any of those levels, on standard input"),
    entry("sokoban", sokoban::open_family, "All Sokoban levels of one size, for `records`"),
];

fn by_extension(name: &str) -> Option<&'static CatalogueEntry> {
    let name = name.to_lowercase();
    let ends_it = |extension| name.ends_with(extension);
    CATALOGUE.iter().find(|entry| match entry.example {
        STANDARD_INPUT => name == STANDARD_INPUT,
        example => example.strip_prefix("FILE").is_some_and(ends_it),
    })
}

/// True if `name` names a puzzle file, so that the definition needs the file's text.
pub fn is_file(name: &str) -> bool {
    by_extension(name).is_some()
}

/// True if `name` names a kind of file that may hold several levels.
pub fn is_collection(name: &str) -> bool {
    by_extension(name).is_some_and(|entry| entry.split.is_some())
}

/// The puzzles in the file that `given` names, whose contents are `bytes`.
pub fn levels(bytes: Vec<u8>, given: Definition) -> Result<Levels> {
    match by_extension(&given.name).and_then(|entry| entry.split) {
        Some(split) => split(bytes, given),
        None => Ok(Levels::one(Definition { text: Some(decode(&bytes)), ..given })),
    }
}

pub fn open(given: Definition) -> Result<Box<dyn Instance>> {
    let name = given.name.trim().to_lowercase();
    let (family, argument) = name.split_once(':').map_or((&*name, None), |(f, a)| (f, Some(a)));
    let named = || CATALOGUE.iter().find(|entry| entry.example.split(':').next() == Some(family));
    match by_extension(&given.name).or_else(named) {
        Some(entry) => (entry.open)(argument, given),
        None => {
            let guess = suggestion(&name)
                .map(|guess| format!("did you mean {guess:?}? "))
                .unwrap_or_default();
            refuse!(
                "there is no puzzle {:?}; {guess}`catalogue()` shows the names and the kinds of file",
                given.name
            )
        }
    }
}

/// The closest match for a misspelt `name`: a built-in puzzle with the size that was typed, or the
/// same file name with a known extension.
fn suggestion(name: &str) -> Option<String> {
    if name.len() >= 256 {
        return None;
    }
    let stem = name.rsplit_once('.').map(|(stem, _)| stem);
    let size = &name[name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len())..];
    let guess = |entry: &CatalogueEntry| match (
        entry.example.strip_prefix("FILE"),
        entry.example.split_once(':'),
    ) {
        (Some(extension), _) => stem.map(|stem| (stem.len(), format!("{stem}{extension}"))),
        (None, Some((family, _))) if !size.is_empty() => {
            Some((size.len(), format!("{family}:{size}")))
        }
        (None, Some((family, _))) => Some((0, family.into())),
        (None, None) => Some((0, entry.example.into())),
    };
    // The edit distance may be up to a third of the guess's length, not counting the size or file
    // stem that was copied from `name`.
    let near = |entry| {
        let (copied, guess) = guess(entry)?;
        let distance = strsim::damerau_levenshtein(name, &guess);
        let is_family = entry.example.contains(':') && !guess.contains(':');
        (3 * distance <= guess.len() - copied)
            .then(|| (distance, if is_family { entry.example.into() } else { guess }))
    };
    CATALOGUE.iter().filter_map(near).min_by_key(|&(distance, _)| distance).map(|(_, guess)| guess)
}
