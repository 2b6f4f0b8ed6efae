//! Gives a puzzle its starts and goals, and writes them back to its definition in canonical form.

use std::collections::HashSet;
use std::sync::Arc;

use super::PermutationPuzzle;
use super::cosets::Cosets;
use super::cube::Cube;
use super::cube::facelets::Stickers;
use super::mask::Mask;
use super::model::State;
use super::orientation::Goals;
use super::quotient::{Quotient, Reduction, common_mask};
use crate::error::{Result, refuse};

fn distinct(mut states: Vec<State>) -> Vec<State> {
    states.sort();
    states.dedup();
    states
}

impl PermutationPuzzle {
    /// The puzzle with the starts and the goals of its definition. With a mask or a subgroup, that is
    /// a quotient of this one.
    pub(super) fn with_given_states(self, is_reopened: bool) -> Result<Self> {
        self.check_colour_schemes()?;
        let solved = vec![self.model.solved.clone()];
        let mut this = self.with_states(solved.clone(), solved);
        let mut cosets = None;
        let mut reduction = if this.definition.subgroup.is_empty() {
            this.given_mask()?.map(|mask| Reduction::of_mask(&this, mask))
        } else {
            let (found, names) = Cosets::new(&this)?;
            this.definition.subgroup = names;
            Some(Reduction::of_cosets(&this, Arc::clone(cosets.insert(Arc::new(found)))))
        };
        let (starts, are_starts_whole) =
            this.read_states("`start()`", &this.definition.starts, reduction.as_ref())?;
        let (goals, are_goals_whole) =
            this.read_states("`goal()`", &this.definition.goals, reduction.as_ref())?;
        let mask = if let Some(Reduction::Masked(mask, _)) = &reduction {
            Some(mask.clone())
        } else {
            None
        };
        let (mut starts, mut goals) = (starts, Goals { states: goals, mask });

        let (model, orientation) = (&*this.model, &this.orientation);
        let is_aligned = |state: &State| orientation.agree_on_anchor(state, &starts[0]);
        if orientation.follows_anchor
            && !is_reopened
            && !starts.iter().chain(&goals.states).all(is_aligned)
        {
            (starts, goals) = orientation.align_all(model, starts, &model.identity(), &goals)?;
            reduction =
                goals.mask.clone().map(|mask| Reduction::of_mask(&this, mask)).or(reduction);
        }
        if let Some(cosets) = cosets {
            // Identical pieces could hide that a state is not in the group.
            let is_outside =
                |state| this.theory().unsolvability_reason(&this, &model.solved, state).is_some();
            if are_starts_whole && starts.iter().any(is_outside)
                || are_goals_whole && goals.states.iter().any(is_outside)
            {
                reduction = Some(Reduction::Represented(cosets));
            }
        }

        let mut whole = this.with_states(starts, goals.states);
        whole.definition.starts = whole.starts.iter().map(|state| whole.write(state)).collect();
        whole.definition.goals = whole.goals.iter().map(|state| whole.write(state)).collect();
        Ok(match reduction {
            Some(reduction) => {
                Quotient { whole, reduction, has_whole_starts: are_starts_whole }.into_puzzle()
            }
            None => whole,
        })
    }

    fn given_mask(&self) -> Result<Option<Mask>> {
        let (starts, goals) = (&self.definition.starts, &self.definition.goals);
        if !starts.iter().chain(goals).any(|text| text.contains('?')) {
            return Ok(None);
        }
        let masks = |option, texts: &[String]| -> Result<Vec<Mask>> {
            texts.iter().map(|text| Ok(self.read_masked(option, text)?.0)).collect()
        };
        common_mask(&masks("`start()`", starts)?, &masks("`goal()`", goals)?)
    }

    /// Refuses starts and goals whose colour schemes differ. Facelets are read relative to their
    /// own centres, so such a goal would not be the cube that the user meant.
    fn check_colour_schemes(&self) -> Result<()> {
        let Some(cube) = self.cube else { return Ok(()) };
        let schemes = |texts: &[String]| -> HashSet<_> {
            let scheme = |text: &String| Stickers::read(cube, text)?.ok()?.scheme(cube).ok();
            texts.iter().filter_map(scheme).collect()
        };
        let (starts, goals) = (schemes(&self.definition.starts), schemes(&self.definition.goals));
        if !starts.is_empty() && !goals.is_empty() && starts.union(&goals).count() > 1 {
            let fixed = if cube == Cube::Two { "corner at DBL" } else { "centres" };
            refuse!("`start()` and `goal()` must be held alike, with the same {fixed}");
        }
        Ok(())
    }

    /// The states in `texts`, sorted and without duplicates, or the solved state if `texts` is
    /// empty. Also says whether all were given whole.
    fn read_states(
        &self,
        option: &str,
        texts: &[String],
        reduction: Option<&Reduction>,
    ) -> Result<(Vec<State>, bool)> {
        if texts.is_empty() {
            // The puzzle may forbid its own solved state.
            return self.read_states(
                "the solved state",
                &[self.write(&self.model.solved)],
                reduction,
            );
        }
        let read = |text: &String| match reduction {
            Some(reduction) => reduction.read(self, option, text),
            None => Ok((self.read_state(option, text)?, true)),
        };
        let (states, are_whole): (Vec<State>, Vec<bool>) =
            texts.iter().map(read).collect::<Result<_>>()?;
        Ok((distinct(states), !are_whole.contains(&false)))
    }

    /// Reads one of this puzzle's states. A quotient also takes a state of the whole puzzle.
    pub(super) fn read_state(&self, option: &str, text: &str) -> Result<State> {
        if let Some(quotient) = &self.quotient {
            let Quotient { whole, reduction, .. } = &**quotient;
            return Ok(reduction.apply(&reduction.read(whole, option, text)?.0));
        }
        match self.read_masked(option, text)? {
            (mask, state) if mask.hides_nothing() => Ok(state),
            _ => Err(super::reading::refusal(
                option,
                text,
                "the puzzle's own starts and goals have no ?",
            )),
        }
    }
}
