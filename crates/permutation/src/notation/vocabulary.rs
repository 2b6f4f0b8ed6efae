//! The names that a move sequence may use: the model's named moves, the notation of a built-in
//! cube, and the sequences that `moves()` makes generators.

use super::algorithm;
use crate::model::{Model, Move, Role, Turn};

/// What one name does.
#[derive(Clone)]
pub struct Entry {
    /// How the pieces move, as an observer sees it.
    pub action: Move,
    /// The rotation of the whole puzzle that the action includes: `x` for `r`, which is `L x`.
    pub rotation: Option<Move>,
    /// If there is a rotation, the turns that make up the rest of the action.
    pub face_turns: Vec<Turn>,
    /// For a generator that is a sequence, its turns.
    pub sequence: Vec<Turn>,
}

/// The known move names. [`Turn::named`] is an index into them. The model's moves come first, in
/// the model's order.
#[derive(Clone)]
pub struct Vocabulary {
    names: Vec<String>,
    entries: Vec<Entry>,
}

impl Vocabulary {
    pub fn new(model: &Model) -> Self {
        let entries = model.moves.iter().map(|named| Entry {
            action: named.action.clone(),
            rotation: (named.role == Role::Rotation).then(|| named.action.clone()),
            face_turns: Vec::new(),
            sequence: Vec::new(),
        });
        let names = model.moves.iter().map(|named| named.name.clone());
        Self { names: names.collect(), entries: entries.collect() }
    }

    /// Returns the number of `name`. A name that is already known keeps its meaning.
    pub fn add(&mut self, name: String, entry: Entry) -> usize {
        self.names.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.entries.push(entry);
            self.names.len() - 1
        })
    }

    /// Adds a sequence under a name such as `(R L')`, and returns its number.
    pub fn add_sequence(&mut self, model: &Model, sequence: Vec<Turn>) -> usize {
        let (mut action, mut rotation) = (model.identity(), model.identity());
        for &turn in &sequence {
            action = model.product(&action, &self.action(model, turn));
            if let Some(turned) = self.rotation(model, turn) {
                rotation = model.product(&rotation, &turned);
            }
        }
        let rotation = (rotation != model.identity()).then_some(rotation);
        let name = format!("({})", self.write(&sequence));
        self.add(name, Entry { action, rotation, face_turns: Vec::new(), sequence })
    }

    /// Makes a rotation an ordinary move, so that it changes the state without rotating the goals
    /// with it.
    pub fn treat_as_move(&mut self, named: usize) {
        self.entries[named].rotation = None;
    }

    /// The same for every name of the move `named`, or of its inverse.
    pub fn treat_all_names_as_move(&mut self, model: &Model, named: usize) {
        let action = self.entries[named].action.clone();
        let both = [model.inverse(&action), action];
        for entry in self.entries.iter_mut().filter(|entry| both.contains(&entry.action)) {
            entry.rotation = None;
        }
    }

    pub fn entry(&self, turn: Turn) -> &Entry {
        &self.entries[turn.named]
    }

    /// The whole-puzzle rotation of each name that includes one.
    pub fn rotations(&self) -> impl Iterator<Item = &Move> {
        self.entries.iter().filter_map(|entry| entry.rotation.as_ref())
    }

    pub fn action(&self, model: &Model, turn: Turn) -> Move {
        model.power(&self.entry(turn).action, turn.power)
    }

    pub fn rotation(&self, model: &Model, turn: Turn) -> Option<Move> {
        self.entry(turn).rotation.as_ref().map(|rotation| model.power(rotation, turn.power))
    }

    pub fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }

    pub fn read(&self, text: &str) -> Result<Vec<Turn>, String> {
        algorithm::read_with(&self.names(), text)
    }

    /// `R`, `R2`, `R'` or `R2'`. Where that would read as something else: `f3^2` or `a^-1`.
    pub fn name(&self, turn: Turn) -> String {
        let (name, times) = (&self.names[turn.named], turn.power.unsigned_abs());
        let count = if times == 1 { String::new() } else { times.to_string() };
        let usual = format!("{name}{count}{}", if turn.power < 0 { "'" } else { "" });
        if turn.power == 1 || self.read(&usual) == Ok(vec![turn]) {
            usual
        } else {
            format!("{name}^{}", turn.power)
        }
    }

    /// The name of a generator, which may be a sequence.
    pub fn generator_name(&self, generator: Turn) -> String {
        match &self.entry(generator).sequence[..] {
            [] => self.name(generator),
            sequence => self.write(sequence),
        }
    }

    pub fn write(&self, turns: &[Turn]) -> String {
        turns.iter().map(|&turn| self.name(turn)).collect::<Vec<_>>().join(" ")
    }
}
