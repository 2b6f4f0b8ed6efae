//! The names by which users ask for puzzles.

use strata_boards::{blocks, hanoi, pegs};
use strata_core::error::{Result, refuse};
use strata_core::text::decode_lines;
use strata_kit::{Definition, Instance, Levels, STANDARD_INPUT, options};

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
    CatalogueEntry {
        example,
        about,
        open: strata_sokoban::open,
        split: Some(strata_sokoban::levels),
    }
}

fn open_psvn(_: Option<&str>, given: Definition) -> Result<Box<dyn Instance>> {
    strata_rules::open_psvn(given, strata_permutation::open_permutations)
}

#[rustfmt::skip]
pub const ENTRIES: &[CatalogueEntry] = &[
    entry("tiles:3x4", strata_tiles::open, "Sliding tiles, rows by columns"),
    entry("pancake:12", strata_permutation::open_family, "Prefix reversals"),
    entry("burnt-pancake:8", strata_permutation::open_family, "Prefix reversals with signs"),
    entry("cubic-pancake:9,1", strata_permutation::open_family, "Three prefix reversals, in one of seven sets"),
    entry("lrx:10", strata_permutation::open_family, "Rotate left, rotate right, exchange the first two; lrx:N,K exchanges the first with the one K places on"),
    entry("topspin:12", strata_permutation::open_family, "Rotate left, rotate right, reverse the first four"),
    entry("lrx-coset:20,10", strata_permutation::open_family, "The moves of lrx on pieces of two colours, of which K have the first"),
    entry("topspin-coset:20,10", strata_permutation::open_family, "The same with the moves of topspin"),
    entry("lx:10", strata_permutation::open_family, "Rotate left, exchange the first two; directed"),
    entry("adjacent-transpositions:8", strata_permutation::open_family, "Exchange two neighbours"),
    entry("cyclic-coxeter:8", strata_permutation::open_family, "Exchange two neighbours on a ring"),
    entry("transpositions:8", strata_permutation::open_family, "Exchange any two"),
    entry("stars:8", strata_permutation::open_family, "Exchange the first with any other"),
    entry("generalized-stars:8,2", strata_permutation::open_family, "Exchange any of the first K with any other"),
    entry("three-cycles:8", strata_permutation::open_family, "Any 3-cycle"),
    entry("three-cycles-0ij:8", strata_permutation::open_family, "Any 3-cycle through the first place"),
    entry("three-cycles-01i:8", strata_permutation::open_family, "Any 3-cycle through the first two places"),
    entry("reversals:9", strata_permutation::open_family, "Reverse any segment"),
    entry("signed-reversals:6", strata_permutation::open_family, "Reverse any segment, with signs"),
    entry("block-transpositions:9", strata_permutation::open_family, "Exchange two adjacent blocks"),
    entry("prefix-transpositions:9", strata_permutation::open_family, "Exchange a prefix with the block after it"),
    entry("block-interchange:8", strata_permutation::open_family, "Exchange any two blocks"),
    entry("all-cycles:6", strata_permutation::open_family, "Any one cycle"),
    entry("derangements:6", strata_permutation::open_family, "Any permutation without a fixed point"),
    entry("involutive-derangements:8", strata_permutation::open_family, "Exchange all pieces in pairs"),
    entry("down-cycles:8", strata_permutation::open_family, "Rotate any segment left; directed"),
    entry("prefix-cycles:8", strata_permutation::open_family, "Rotate any prefix left; directed"),
    entry("consecutive-k-cycles:8,3", strata_permutation::open_family, "Rotate a segment of K left; directed"),
    entry("wrapped-k-cycles:8,3", strata_permutation::open_family, "The same on a ring; directed"),
    entry("increasing-k-cycles:8,3", strata_permutation::open_family, "Rotate any K pieces left; directed"),
    entry("larx:8", strata_permutation::open_family, "Exchange the first two, rotate the others left; directed"),
    entry("lsl-cycles:8", strata_permutation::open_family, "Rotate all pieces, or all but the first"),
    entry("rapaport-m1:8", strata_permutation::open_family, "Exchange some pairs of neighbours, from the first or the second on"),
    entry("rapaport-m2:8", strata_permutation::open_family, "Exchange the first two, or all pairs from the first or the second on"),
    entry("sheveleva2:8,2", strata_permutation::open_family, "An involution, and alternate exchanges with a 4-cycle at K; directed"),
    entry("koltsov3:8", strata_permutation::open_family, "Exchange all pairs from the first or the second on, or reverse four"),
    entry("hungarian-rings:5,2,5,2", strata_permutation::open_family, "Two rings that cross"),
    entry("globe:2,2", strata_permutation::open_family, "Rings on a globe, whose halves turn over"),
    entry("cnot:4", strata_matrices::open_family, "Invertible binary matrices, where a move adds one row to another"),
    entry("heisenberg:3,5", strata_matrices::open_family, "The Heisenberg group, by size and modulus"),
    entry("sl-fundamental-roots:3,3", strata_matrices::open_family, "SL(N, M), where a move adds or subtracts a neighbouring row"),
    entry("sl-root-weyl:3,3", strata_matrices::open_family, "SL(N, M), by one such move and a rotation of the rows"),
    entry("klotski", blocks::open_klotski, "Sliding blocks, from the usual start"),
    entry("pegs:english", pegs::open, "Peg solitaire; also pegs:french and pegs:triangle"),
    entry("hanoi:4x12", hanoi::open, "The Tower of Hanoi, pegs by discs"),
    entry("cube2", strata_permutation::open_twisty, "The 2x2x2 cube, turning U, R and F"),
    entry("cube-corners", strata_permutation::open_twisty, "The corners of the cube, turning all six faces"),
    entry("cube3", strata_permutation::open_twisty, "The 3x3x3 cube"),
    entry("pyraminx", strata_permutation::open_twisty, "The Pyraminx in WCA notation, without its tips unless a move or a state has them"),
    entry("pyraminx-wca", strata_permutation::open_twisty, "The same, always with its tips"),
    entry("skewb", strata_permutation::open_twisty, "The Skewb in WCA notation"),
    entry("skewb-wca", strata_permutation::open_twisty, "The same"),
    entry("crystal", strata_crystal::open, "A crystal-exchange level of Order of the Sinking Star"),
    entry("FILE.tws", strata_permutation::open_tws, "A twsearch definition"),
    entry("FILE.def", strata_permutation::open_ksolve, "A ksolve definition"),
    entry("FILE.json", strata_permutation::open_kpuzzle, "A cubing.js KPuzzle definition"),
    entry("FILE.gap", strata_permutation::open_gap, "Generators in the cycle notation of GAP"),
    entry("FILE.g", strata_permutation::open_gap, "The same"),
    entry("FILE.matrices", strata_matrices::open_file, "Generators as matrices, modulo m or over the integers"),
    entry("FILE.sas", strata_rules::open_sas, "A planning task, as the translator of Fast Downward writes it"),
    entry("FILE.psvn", open_psvn, "Rules over a vector of variables, in PSVN"),
    entry("FILE.blocks", blocks::open_file, "Sliding blocks of any shape"),
    CatalogueEntry { split: Some(blocks::rush_hour_levels), ..entry("FILE.rush", blocks::open_rush_hour, "Rush Hour boards, each on one line or drawn") },
    entry("FILE.pegs", pegs::open_file, "A board of peg solitaire"),
    entry("FILE.crystal", strata_crystal::open_file, "A crystal-exchange level of your own"),
    sokoban_file("FILE.xsb", "Sokoban levels"),
    sokoban_file("FILE.sok", "The same"),
    sokoban_file("FILE.txt", "The same"),
    sokoban_file("FILE.slc", "Sokoban levels in XML"),
    sokoban_file("FILE.hsb", "Hexoban levels"),
    sokoban_file(STANDARD_INPUT, "Any of those levels, on standard input"),
    entry("sokoban", strata_sokoban::open_family, "All Sokoban levels of one size, for `records`"),
];

fn by_extension(name: &str) -> Option<&'static CatalogueEntry> {
    let name = name.to_lowercase();
    let ends_it = |extension| name.ends_with(extension);
    ENTRIES.iter().find(|entry| match entry.example {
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
        None => Ok(Levels::one(Definition { text: Some(decode_lines(bytes)), ..given })),
    }
}

/// The members of a family for a range of sizes, such as `pancake:3..9`, if `given` names one. The
/// level of each is its size.
pub fn range(given: &Definition) -> Option<Result<Levels>> {
    let (before, after) = given.name.split_once("..").filter(|_| !is_file(&given.name))?;
    let is_digit = |c: char| c.is_ascii_digit();
    let (before, after) = (before.trim_end(), after.trim_start_matches(['=', ' ']));
    let (prefix, suffix) = (
        before.trim_end_matches(is_digit).to_owned(),
        after.trim_start_matches(is_digit).to_owned(),
    );
    let ends = before[prefix.len()..]
        .parse::<u16>()
        .ok()
        .zip(after[..after.len() - suffix.len()].parse::<u16>().ok());
    let Some((first, last)) = ends.filter(|(first, last)| first <= last && !suffix.contains(".."))
    else {
        let cause = format!(
            "{:?} needs one range from a size to a larger one, such as pancake:3..9",
            given.name
        );
        return Some(Err(strata_core::error::Error::Input(cause)));
    };
    let given = given.clone();
    let define = move |at: usize| {
        let size = u32::from(first) + at as u32;
        Ok(Definition {
            name: format!("{prefix}{size}{suffix}"),
            level: Some(size),
            ..given.clone()
        })
    };
    Some(Ok(Levels { count: usize::from(last - first) + 1, define: Box::new(define) }))
}

pub fn open(given: Definition) -> Result<Box<dyn Instance>> {
    let name = given.name.trim().to_lowercase();
    let (family, argument) = (&*options::family(&name), name.split_once(':').map(|parts| parts.1));
    if !is_file(&name) && name.contains("..") {
        refuse!("{name} is a range of sizes, and only one puzzle will do here");
    }
    let named = || ENTRIES.iter().find(|entry| entry.example.split(':').next() == Some(family));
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
    ENTRIES.iter().filter_map(near).min_by_key(|&(distance, _)| distance).map(|(_, guess)| guess)
}
