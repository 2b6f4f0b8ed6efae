//! Reads a state in any of the forms that users may give.

use strata_core::error::Result;

use crate::cube::Cube;
use crate::cube::facelets::Stickers;
use crate::formats::kpattern;
use crate::model::{Model, State};
use crate::notation;
use crate::notation::mask::{Entry, Mask};
use crate::opened::OpenPuzzle;

impl OpenPuzzle {
    /// The model as its file has it, with any sets that are omitted.
    pub fn file_model(&self) -> &Model {
        self.notation.omission.as_ref().map_or(&self.model, |omission| &omission.from)
    }

    /// The mask of a state, and one of the states that it stands for. Omitted sets may be given or
    /// left out.
    pub fn read_masked(&self, option: &str, text: &str) -> Result<(Mask, State)> {
        let read = || {
            let entries = match &self.notation.omission {
                None => self.read_entries(text)?,
                Some(omission) => {
                    match (self.read_entries(text), self.read_numbers(&self.model, text)) {
                        (Ok(entries), _) => {
                            let renumber = |entry: Entry| Entry {
                                piece: entry.piece.map(|piece| omission.value(piece)),
                                ..entry
                            };
                            omission.kept(&entries).into_iter().map(renumber).collect()
                        }
                        (Err(_), own) if own.is_ok() || notation::fits(&self.model, text) => own?,
                        (Err(cause), _) => return Err(cause),
                    }
                }
            };
            let (mask, state) =
                Mask::read(&self.model, &entries, self.notation.orientation.followed_slots())?;
            notation::check(&self.model, &state).map(|()| (mask, state))
        };
        read().map_err(|cause: String| notation::refusal(option, text, &cause))
    }

    /// Reads a state with all the sets of the file.
    fn read_entries(&self, text: &str) -> Result<Vec<Entry>, String> {
        let model = self.file_model();
        let stickers =
            self.notation.cube.and_then(|cube| Some((cube, Stickers::read(cube, text)?)));
        let state = match stickers {
            Some((cube, stickers)) => stickers?.state(cube, model)?,
            None if !kpattern::is_kpattern(text) => return self.read_numbers(model, text),
            None if self.is_built_in_twisty() => {
                return Err(format!(
                    "cubing.js numbers the pieces differently; give its KPuzzle file in place of {}",
                    self.definition.name
                ));
            }
            None => kpattern::read(model, text)?,
        };
        notation::check(model, &state)?;
        Ok(state.into_iter().map(|value| Entry::of(model, value)).collect())
    }

    fn read_numbers(&self, model: &Model, text: &str) -> Result<Vec<Entry>, String> {
        let state = notation::read_typed(model, text);
        if state.is_err() && self.notation.cube == Some(Cube::ThreeWithCentres) {
            // Centres that are left out are solved.
            let centres = if notation::is_cycles(text) { "()" } else { "1 2 3 4 5 6" };
            return notation::read_typed(model, &format!("{text} / {centres}")).or(state);
        }
        state
    }
}
