//! Keys of cosets that have no coordinates of their own. A key is then a state, the coset's
//! representative, and each image of it has to be replaced by its own representative.
//!
//! That is slow, so the symmetry is chosen by the state's *mask*, which is the same for the whole coset.
//! Only the images with the least mask, of which there is most often one, need a representative.

use strata_core::space::Key;

use super::symmetries::Least;
use super::{BitFields, LeastImage, Map, Transform, Values, View};

pub struct CosetKeys {
    /// Gives the representative of a state's coset.
    pub normalise: Transform,
    mask: View,
    /// What the symmetries do to masks, if there are any.
    least_mask: Option<LeastImage>,
}

impl CosetKeys {
    pub fn new(fields: &BitFields, symmetries: &[Map], normalise: Transform, mask: View) -> Self {
        let project = |symmetry| mask.project(fields, symmetry).expect("it keeps the cosets");
        let on_masks = Vec::from_iter(symmetries.iter().map(project));
        let least_mask = (!on_masks.is_empty()).then(|| LeastImage::new(mask.fields(), &on_masks));
        Self { normalise, mask, least_mask }
    }

    pub fn without_symmetry(&self) -> Self {
        Self { normalise: self.normalise.clone(), mask: self.mask.clone(), least_mask: None }
    }

    /// Replaces each of `keys` by that of its class of cosets. If there are symmetries, this says how.
    /// With `are_canonical`, the keys are known to be those of their classes already.
    pub fn canonicalise<K: Key>(
        &self,
        fields: &BitFields,
        symmetries: &[Map],
        keys: &mut [K],
        are_canonical: bool,
    ) -> Vec<Least> {
        let Some(least_mask) = &self.least_mask else {
            keys.iter_mut()
                .for_each(|key| *key = fields.pack(&(self.normalise)(&fields.unpack(*key))));
            return Vec::new();
        };
        let mut masks: Vec<K> =
            keys.iter().map(|&key| self.mask.key(fields, &fields.unpack(key))).collect();
        let mut found = least_mask.canonicalise(&mut masks);
        for ((key, least), mask) in keys.iter_mut().zip(&mut found).zip(masks) {
            if are_canonical && least.stabiliser == 1 {
                continue;
            }
            let state = fields.unpack(*key);
            let images = symmetries[least.symmetry.into()..]
                .iter()
                .map(|map| Values::from_iter(map.image(fields, &state)));
            let tied = (least.symmetry..)
                .zip(images)
                .filter(|(_, image)| self.mask.key::<K>(fields, image) == mask);
            let tied = tied
                .take(least.stabiliser.into())
                .map(|(at, image)| (fields.pack::<K>(&(self.normalise)(&image)), at));
            let tied = Vec::from_iter(tied);
            (*key, least.symmetry) = *tied.iter().min().expect("one has the least mask");
            least.stabiliser = tied.iter().filter(|other| other.0 == *key).count() as u16;
        }
        found
    }
}
