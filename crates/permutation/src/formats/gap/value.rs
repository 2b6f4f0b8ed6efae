//! The GAP values that Strata computes with, and the operators on them.

use strata_core::group;

use crate::model::MAX_SLOTS;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Integer(i64),
    /// A permutation, and the name of the variable that it was last assigned to.
    Permutation(Permutation, Option<String>),
    List(Vec<Value>),
    /// The generators of a group.
    Group(Vec<Value>),
}

/// The image of each point, counted from 0. Its length is the largest point that was written.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Permutation(pub group::Permutation);

impl From<Permutation> for Value {
    fn from(permutation: Permutation) -> Self {
        Self::Permutation(permutation, None)
    }
}

impl Value {
    /// A measure of the memory that the value takes, in points.
    pub fn size(&self) -> usize {
        8 + match self {
            Self::Integer(_) => 0,
            Self::Permutation(images, name) => {
                images.0.len() + name.as_ref().map_or(0, String::len)
            }
            Self::List(items) | Self::Group(items) => {
                items.iter().map(|item| 16 + item.size()).sum()
            }
        }
    }

    /// How deeply lists nest in the value.
    pub fn depth(&self) -> usize {
        let (Self::List(items) | Self::Group(items)) = self else { return 0 };
        1 + items.iter().map(Self::depth).max().unwrap_or(0)
    }

    /// The point that the value names, counted from 0.
    pub fn point(&self) -> Result<usize, String> {
        let found = match *self {
            Self::Integer(point) if (1..=MAX_SLOTS as i64).contains(&point) => {
                return Ok(point as usize - 1);
            }
            Self::Integer(point) => point.to_string(),
            _ => self.type_name().into(),
        };
        Err(format!("expected a point from 1 to {MAX_SLOTS}, found {found}"))
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Integer(_) => "an integer",
            Self::Permutation(..) => "a permutation",
            Self::List(_) => "a list",
            Self::Group(_) => "a group",
        }
    }

    /// Applies a binary operator.
    pub fn combine(&self, operator: &str, right: &Self) -> Result<Self, String> {
        use Value::{Integer, Permutation};
        Ok(match (self, operator, right) {
            (Permutation(a, _), "*", Permutation(b, _)) => a.then(b).into(),
            (Permutation(a, _), "/", Permutation(b, _)) => a.then(&b.power(-1)).into(),
            (Permutation(a, _), "^", Permutation(b, _)) => b.power(-1).then(a).then(b).into(),
            (Permutation(a, _), "^", &Integer(exponent)) => a.power(exponent).into(),
            (Integer(_), "^", Permutation(b, _)) => {
                Integer(i64::from(b.image(self.point()? as u16)) + 1)
            }
            (&Integer(a), _, &Integer(b)) => Integer(
                arithmetic(a, operator, b)
                    .ok_or_else(|| format!("{a} {operator} {b} is not a 64-bit integer"))?,
            ),
            _ => {
                let (left, right) = (self.type_name(), right.type_name());
                return Err(format!("Strata cannot apply {operator} to {left} and {right}"));
            }
        })
    }
}

fn arithmetic(a: i64, operator: &str, b: i64) -> Option<i64> {
    match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" if a.checked_rem(b)? == 0 => a.checked_div(b),
        "mod" => a.checked_rem_euclid(b),
        "^" => a.checked_pow(b.try_into().ok()?),
        _ => None,
    }
}

impl Permutation {
    /// The product of disjoint cycles.
    pub fn from_cycles(cycles: &[Vec<Value>]) -> Result<Self, String> {
        let mut images: Vec<Option<u16>> = Vec::new();
        for cycle in cycles {
            for (from, to) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
                let point = from.point()?;
                images.resize(images.len().max(point + 1), None);
                if images[point].replace(to.point()? as u16).is_some() {
                    let point = point + 1;
                    return Err(format!(
                        "point {point} occurs twice in one permutation; a product needs *"
                    ));
                }
            }
        }
        Ok(Self((0..).zip(images).map(|(point, image)| image.unwrap_or(point)).collect()))
    }

    /// The permutation that takes each point to the entry of `list` at that position.
    pub fn from_images(list: &[Value]) -> Result<Self, String> {
        let mut seen = vec![false; list.len()];
        let mut images = Vec::new();
        for item in list {
            let image = item.point()?;
            if seen.get_mut(image).is_none_or(|seen| std::mem::replace(seen, true)) {
                let (points, image) = (list.len(), image + 1);
                return Err(format!(
                    "PermList needs each of 1 to {points} once; {image} is repeated or too large"
                ));
            }
            images.push(image as u16);
        }
        Ok(Self(images.into()))
    }

    fn image(&self, point: u16) -> u16 {
        self.0.get(usize::from(point)).copied().unwrap_or(point)
    }

    /// `self` followed by `next`, which is GAP's `self * next`.
    pub fn then(&self, next: &Self) -> Self {
        let points = self.0.len().max(next.0.len()) as u16;
        Self((0..points).map(|point| next.image(self.image(point))).collect())
    }

    pub fn power(&self, exponent: i64) -> Self {
        let mut power = self.0.clone();
        for cycle in self.0.cycles() {
            let shift = exponent.rem_euclid(cycle.len() as i64) as usize;
            for (index, &point) in cycle.iter().enumerate() {
                power[point] = cycle[(index + shift) % cycle.len()] as u16;
            }
        }
        Self(power)
    }
}
